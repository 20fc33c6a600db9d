"""One self-contained HTML page on the last build."""
