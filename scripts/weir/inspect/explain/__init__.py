"""Answer questions about a run, a key or a column, in paragraphs of text."""
