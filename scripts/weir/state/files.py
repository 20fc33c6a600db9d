"""Small facts about files, hashes, and writes that survive a crash. Cheap to import."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

FRESH_SECONDS = 10
"""A file that was modified so lately may still be growing."""


def walk(folder: Path) -> Iterator[str]:
    """Every file below a folder, in a fixed order. A folder that cannot be listed is an error."""

    def stop(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for parent, folders, names in os.walk(folder, onerror=stop, followlinks=True):
        folders.sort()
        yield from (f"{parent}/{name}" for name in sorted(names))


def file_state(file: str | Path) -> str:
    """Changes whenever the file does: ctime moves even when a copy keeps the size and mtime."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return "absent"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def is_fresh(file: Path) -> bool:
    """A time far in the future comes from a wrong clock, and says nothing."""
    return abs(time.time() - file.stat().st_mtime) < FRESH_SECONDS


def backdate(file: Path) -> None:
    """For a file that is known to be whole, so that no build waits for more of it."""
    os.utime(file, (time.time() - FRESH_SECONDS,) * 2)


def checksum(file: Path, or_empty: bool = False) -> str:
    """Its SHA-256. `or_empty` is for a file that may not open, where reading it later gives the cause."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        if or_empty:
            return ""
        raise


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomically(file: Path, text: str, durably: bool = False) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.part")
    draft.write_text(text, encoding="utf-8")
    sync(*[draft] * durably)
    draft.replace(file)
    sync(*[file.parent] * durably)
