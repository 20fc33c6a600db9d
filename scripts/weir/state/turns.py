"""Let other commands have the warehouse between the builds of `weir watch`. A killed process holds no lock."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

WATCHING, WAITING = ".watching", ".waiting"


@contextmanager
def watching(root: Path) -> Iterator[None]:
    (root / WAITING).touch()
    with (root / WATCHING).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def is_watched(root: Path) -> bool:
    try:
        with (root / WATCHING).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def waiting(root: Path) -> Iterator[None]:
    """No build of `weir watch` starts meanwhile."""
    with ExitStack() as stack:
        with suppress(OSError):
            fcntl.flock(stack.enter_context((root / WAITING).open()), fcntl.LOCK_SH)
        yield


def give_way(root: Path) -> None:
    """Return once all who are waiting for the warehouse have opened it."""
    with (root / WAITING).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
