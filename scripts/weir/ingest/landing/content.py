"""What a file holds once it is unpacked."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from weir.contracts.loading import TEXT_FORMATS
from weir.ingest import readers
from weir.ingest.landing.archives import File, is_archive
from weir.state.files import is_fresh


@dataclass(frozen=True)
class Content:
    sha256: str = ""
    """Empty if the file cannot be opened or unpacked. Reading it then gives the cause."""
    size: int | None = None
    beginnings: frozenset[str] = frozenset()
    """The SHA-256 of its first bytes, for each length that was asked for and that it has."""


def measure(file: File, lengths: Iterable[int] = ()) -> Content:
    digest, size, beginnings, wanted = hashlib.sha256(), 0, set(), sorted(set(lengths), reverse=True)
    try:
        with file.on_disk() as path:
            for block in readers.unpacked(path):
                rest = memoryview(block)
                while wanted and (step := wanted[-1] - size) <= len(rest):
                    digest.update(rest[:step])
                    beginnings.add(digest.hexdigest())
                    size, rest = wanted.pop(), rest[step:]
                digest.update(rest)
                size += len(rest)
    except (OSError, readers.UnreadableError):
        return Content()
    return Content(digest.hexdigest(), size, frozenset(beginnings))


def may_be_growing(file: Path, format: str | None) -> bool:
    """Whether it is fresh text whose last line has no end. A packed file shows by its checksum that it is whole."""
    if readers.is_packed(file) or is_archive(file) or (format or readers.format_of(file)) not in TEXT_FORMATS:
        return False
    try:
        with file.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - 4, 0))
            # In UTF-16 and UTF-32, NULs may follow the byte of a line end.
            return not stream.read().rstrip(b"\0").endswith((b"\n", b"\r")) and is_fresh(file)
    except OSError:
        return False
