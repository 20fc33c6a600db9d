"""Keep a tool that has opened `marts.duckdb` for writing from harming the file that takes its place.

DuckDB finds a write-ahead log by name, and will not open a database beside the log of another. A link to nowhere
under that name reads as no log, and cannot be written to.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

NOWHERE = "published-marts-take-no-writes/wal"


@contextmanager
def without_log(database: Path) -> Iterator[None]:
    """Replace the database inside this. Once a writer has been met the link stays, as nothing says when it has gone."""
    log = database.with_name(f"{database.name}.wal")
    if log.is_symlink() or not database.exists():
        if log.exists():
            log.unlink()
        yield
        return
    with database.open("rb") as earlier:
        draft = log.with_name(f".{log.name}")
        draft.unlink(missing_ok=True)
        draft.symlink_to(NOWHERE)
        draft.replace(log)
        try:
            yield
        finally:
            if not _has_writer(earlier):
                log.unlink(missing_ok=True)


def _has_writer(file: IO[bytes]) -> bool:
    try:
        fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return True
    return False
