"""The `published` folder: its lock, its releases, and the links that name them."""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from weir.errors import WeirError
from weir.publish.manifest import DamagedManifest, Manifest, read_manifest
from weir.state.files import sync

STAGING = ".staging"
"""The folder for unfinished work."""
PENDING = f"{STAGING}/pending"
"""The link that becomes `current`. While it is there, its release has never been shown."""
RELINK = ".link"
"""The ending of a hidden link that is about to take the place of a copied folder."""


@contextmanager
def exclusively(published: Path) -> Iterator[None]:
    """Lock the published folder and give it an empty staging folder. A killed process holds no lock."""
    (published / "releases").mkdir(parents=True, exist_ok=True)
    with (published / ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise WeirError(
                f"Another publish or rollback is changing {published}. Wait for it to end, then try again."
            ) from None
        _clear(published)
        (published / STAGING).mkdir()
        try:
            _restore_links(published)
            yield
        finally:
            with suppress(OSError):  # The next writer tries again, and reports it.
                _clear(published)


def _clear(published: Path) -> None:
    if (unshown := _linked_id(published / PENDING)) and (published / "releases" / unshown).exists():
        discard(published, unshown)
    if (published / STAGING).exists():
        shutil.rmtree(published / STAGING)


def _restore_links(published: Path) -> None:
    """Where a home was copied with its links followed, `current` and the pins are copies of releases."""
    for copy in (published / "current", *(published / "pins" / name for name in pins(published))):
        if copy.is_symlink() or not copy.is_dir():
            continue
        if (id := _linked_id(copy)) is None:
            raise WeirError(f"{copy} should be a link, and is a folder with no release in it. Move it elsewhere.")
        release, link = published / "releases" / id, copy.with_name(f".{copy.name}{RELINK}")
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(release, copy.parent))
        if _is_whole(release):
            copy.rename(published / STAGING / f"copy-{uuid4()}")
        else:
            if release.exists():
                release.rename(published / STAGING / f"damaged-{uuid4()}")
            copy.rename(release)
    # A folder and a link cannot be swapped in one step. This also finishes what a killed process began.
    for link in (*published.glob(f".current{RELINK}"), *published.glob(f"pins/.*{RELINK}")):
        link.replace(link.with_name(link.stem[1:]))
        sync(link.parent)


def _is_whole(release: Path) -> bool:
    try:
        return not read_manifest(release).damaged_files()
    except DamagedManifest:
        return False


def record(published: Path, draft: Manifest) -> Manifest:
    """Move a finished release out of staging."""
    folder = draft.folder.rename(published / "releases" / draft.id)
    sync(folder.parent)
    return replace(draft, folder=folder)


def discard(published: Path, id: str) -> None:
    """Take a release away in one step, so that half of one is never seen."""
    (published / "releases" / id).rename(published / STAGING / f"discarded-{id}")


def make_current(published: Path, id: str) -> None:
    """Replace the `current` link in one step, by the pending one if there is one."""
    if (shown := current_id(published)) != id:
        if shown:
            with suppress(OSError):  # A release's folder bears the time at which it was last current.
                os.utime(published / "releases" / shown)
        link = published / PENDING
        if _linked_id(link) != id:
            link = published / ".current"
            link.unlink(missing_ok=True)
            link.symlink_to(f"releases/{id}")
        link.replace(published / "current")


def current_id(published: Path) -> str | None:
    return _linked_id(published / "current")


def _linked_id(link: Path) -> str | None:
    """The id of the release that a link points to or a folder copies, whether or not that release still exists."""
    if link.is_symlink():
        return link.readlink().name
    try:
        return read_manifest(link).id if link.is_dir() else None
    except DamagedManifest:
        return None


def release_ids(published: Path) -> list[str]:
    """Oldest first."""
    unshown = _linked_id(published / PENDING)
    names = (folder.name for folder in published.glob("releases/*"))
    return sorted((name for name in names if name.isdecimal() and name != unshown), key=int)


def next_id(published: Path, last_id: int) -> str:
    # A link may outlive its release, and must not come to mean another one.
    used = [*release_ids(published), *pins(published).values(), current_id(published) or "", str(last_id)]
    return f"{max(int(id) for id in used if id.isdecimal()) + 1:06}"


def previous_id(published: Path) -> str:
    current = current_id(published)
    earlier = [id for id in release_ids(published) if current is None or id < current]
    if not earlier:
        raise WeirError(f"No release before {current} is kept in {published}. See what is: weir releases")
    return earlier[-1]


def list_releases(published: Path) -> list[Manifest]:
    """Every release whose manifest can be read, oldest first."""
    releases = []
    for id in release_ids(published):
        with suppress(DamagedManifest):
            releases.append(read_manifest(published / "releases" / id))
    return releases


def current_release(published: Path) -> Manifest | None:
    """The release that readers see. None if there is none, or if it has lost its manifest."""
    if id := current_id(published):
        with suppress(DamagedManifest):
            return read_manifest(published / "releases" / id)
    return None


def find_release(published: Path, id: str) -> Manifest:
    """The release with this id. Leading zeros may be left out."""
    known = release_ids(published)
    if id.zfill(6) not in known:
        raise WeirError(f"No release '{id}' in {published}. Its releases are: {', '.join(known) or 'none'}.")
    return read_manifest(published / "releases" / id.zfill(6))


def pins(published: Path) -> dict[str, str]:
    """The release id of each pin, by name."""
    return {link.name: id for link in sorted(published.glob("pins/[!.]*")) if (id := _linked_id(link))}


def pin(published: Path, id: str, name: str) -> None:
    """Keep a release from being pruned, and give it the lasting path `pins/<name>`."""
    if not re.fullmatch(r"\w[\w.@-]*", name):
        raise WeirError(f"'{name}' cannot name a pin. Use letters and digits, with _ . @ or - between them.")
    id = find_release(published, id).id
    with exclusively(published):
        find_release(published, id)  # It may have been pruned before the lock was ours.
        if (pinned := pins(published).get(name)) is None:
            (published / "pins").mkdir(exist_ok=True)
            (published / "pins" / name).symlink_to(f"../releases/{id}")
            sync(published / "pins", published)
        elif pinned != id:
            raise WeirError(f"Pin '{name}' already holds release {pinned}. Choose another name, or unpin it.")


def find_pinned(published: Path, name: str) -> Manifest:
    return find_release(published, _pinned_id(published, name))


def unpin(published: Path, name: str) -> None:
    _pinned_id(published, name)
    with exclusively(published):
        (published / "pins" / name).unlink()


def _pinned_id(published: Path, name: str) -> str:
    if name not in (known := pins(published)):
        raise WeirError(f"No pin '{name}' in {published}. Its pins are: {', '.join(known) or 'none'}.")
    return known[name]


def prune(published: Path, keep: int, grace: float) -> None:
    """Discard all but the newest `keep` releases, the pinned ones, and those current in the last `grace` seconds."""
    spared = {current_id(published), *pins(published).values()}
    for id in release_ids(published)[::-1][max(keep, 1) :]:
        if id not in spared and abs(time.time() - (published / "releases" / id).stat().st_mtime) >= grace:
            discard(published, id)
