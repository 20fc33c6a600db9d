"""Turn marts into immutable releases, and show readers one whole release at a time."""

from weir.publish.hashing import content_hash
from weir.publish.manifest import Column, Manifest, Part, Table
from weir.publish.parquet import scan
from weir.publish.releases import current_release, find_pinned, find_release, list_releases, pin, pins, unpin
from weir.publish.survey import Mart
from weir.publish.switch import Outcome, publish, rollback

__all__ = [
    "Column",
    "Manifest",
    "Mart",
    "Outcome",
    "Part",
    "Table",
    "content_hash",
    "current_release",
    "find_pinned",
    "find_release",
    "list_releases",
    "pin",
    "pins",
    "publish",
    "rollback",
    "scan",
    "unpin",
]
