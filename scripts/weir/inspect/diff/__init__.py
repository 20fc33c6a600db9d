"""What readers would see change: between two releases, or by the next build. docs/diff.md describes it."""
