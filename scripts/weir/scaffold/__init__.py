"""Write the files of a new project or feed."""
