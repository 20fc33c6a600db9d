"""Copy the inbox's new files into `raw`, as text. Nothing here judges a value."""
