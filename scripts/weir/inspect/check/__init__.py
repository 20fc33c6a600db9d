"""Screen one file as a build would, in a scratch warehouse. docs/check.md describes it."""
