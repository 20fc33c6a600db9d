"""Rebuild a pinned release from raw, to prove that it can be."""
