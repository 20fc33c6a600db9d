"""What the sources `sql` and `cdc` are made of."""
