"""Fetch from outside systems into the inbox. A source's module has `pull(source, outlet)`, and may have `reset`."""
