"""What one publish tells the next, outside any release. Losing it costs time and nothing else.

Each entry names the content that it vouches for, so it may be written before the switch that makes it true.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from weir.state.files import write_atomically

CACHE = ".memory.json"

Seen = dict[str, list[str]]
"""By date: a stamp, and the hash that the partition had under it."""


@dataclass(frozen=True)
class Cache:
    stamps: dict[str, Seen] = field(default_factory=dict)
    """By table."""
    database: str = ""
    """The seal of `marts.duckdb` as it was written."""


def read_cache(published: Path) -> Cache:
    try:
        return Cache(**json.loads((published / CACHE).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return Cache()


def write_cache(published: Path, cache: Cache) -> None:
    if cache != read_cache(published):
        write_atomically(published / CACHE, json.dumps(vars(cache)))
