"""`weir watch`: pull, build and alert in a loop. docs/watch.md describes it."""
