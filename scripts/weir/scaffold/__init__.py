"""Write the files of a new project or feed. `retail/` links to this repository's project, so a wheel carries it."""
