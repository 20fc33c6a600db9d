"""What a file holds once it is unpacked."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from weir.contracts.loading import TEXT_FORMATS
from weir.ingest import readers
from weir.state.files import is_fresh


@dataclass(frozen=True)
class Content:
    sha256: str = ""
    """Empty if the file cannot be opened or unpacked. Reading it then gives the cause."""
    size: int | None = None
    beginning: str | None = None
    """The SHA-256 of as many of its first bytes as were asked for, if it has that many."""


def measure(file: Path, first_bytes: int | None = None) -> Content:
    digest, size = hashlib.sha256(), 0
    beginning = digest.hexdigest() if first_bytes == 0 else None
    try:
        for block in readers.unpacked(file):
            if first_bytes and size < first_bytes <= size + len(block):
                so_far = digest.copy()
                so_far.update(block[: first_bytes - size])
                beginning = so_far.hexdigest()
            digest.update(block)
            size += len(block)
    except (OSError, readers.UnreadableError):
        return Content()
    return Content(digest.hexdigest(), size, beginning)


def may_be_growing(file: Path, format: str | None) -> bool:
    """Whether it is fresh text whose last line has no end. A packed file shows by its checksum that it is whole."""
    if readers.is_packed(file) or (format or readers.format_of(file)) not in TEXT_FORMATS:
        return False
    try:
        with file.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - 4, 0))
            # In UTF-16 and UTF-32, NULs may follow the byte of a line end.
            return not stream.read().rstrip(b"\0").endswith((b"\n", b"\r")) and is_fresh(file)
    except OSError:
        return False


def unpacked_name(path: str) -> str:
    return path[:-3] if readers.is_packed(Path(path)) else path
