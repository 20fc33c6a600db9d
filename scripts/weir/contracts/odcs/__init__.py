"""Contracts in the Open Data Contract Standard, and the difference between two. docs/odcs.md describes them."""
