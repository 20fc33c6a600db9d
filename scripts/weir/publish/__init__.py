"""Turn marts into immutable releases, and show readers one whole release at a time."""

from weir.publish.files.hashing import content_hash

__all__ = ["content_hash"]
