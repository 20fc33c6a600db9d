"""Hand a feed's rejected rows back, to be corrected and sent again. docs/rejects.md describes it."""
