"""Tell people, once, when something goes wrong and when it recovers. docs/alerts.md describes it."""
