"""One writer at a time, a staging folder for unfinished work, and writes that survive a power cut."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from weir.errors import WeirError

STAGING = ".staging"
PENDING = "pending"
"""In staging: the link that becomes `current`. While it is there, its release has never been shown."""


@contextmanager
def exclusively(published: Path) -> Iterator[Path]:
    """Lock the published folder and yield an empty staging folder. A killed process holds no lock."""
    with (published / ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise WeirError(
                f"Another publish or rollback is changing {published}. Wait for it to end, then try again."
            ) from None
        staging = published / STAGING
        _clear(published)
        staging.mkdir()
        try:
            yield staging
        finally:
            with suppress(OSError):  # The next writer tries again, and reports it.
                _clear(published)


def linked_id(link: Path) -> str | None:
    """The id of the release that a link points to, whether or not that release still exists."""
    return link.readlink().name if link.is_symlink() else None


def discard(release: Path, staging: Path) -> None:
    """Take a release away in one step, so that half of one is never seen."""
    release.rename(staging / f"discarded-{release.name}")


def _clear(published: Path) -> None:
    staging = published / STAGING
    if (unshown := linked_id(staging / PENDING)) and (published / "releases" / unshown).exists():
        discard(published / "releases" / unshown, staging)
    if staging.exists():
        shutil.rmtree(staging)
