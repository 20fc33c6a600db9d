"""Find, pin and prune releases."""

import re
from contextlib import suppress
from pathlib import Path

from weir.errors import WeirError
from weir.publish.disk import PENDING, STAGING, discard, exclusively, linked_id
from weir.publish.manifest import DamagedManifest, Manifest, read_manifest
from weir.state.files import sync


def release_ids(published: Path) -> list[str]:
    """Oldest first."""
    unshown = linked_id(published / STAGING / PENDING)
    names = (folder.name for folder in published.glob("releases/*"))
    return sorted((name for name in names if name.isdecimal() and name != unshown), key=int)


def next_id(published: Path) -> str:
    # A link may outlive its release, and must not come to mean another one.
    used = [*release_ids(published), *pins(published).values(), linked_id(published / "current") or ""]
    return f"{max((int(id) for id in used if id.isdecimal()), default=0) + 1:06}"


def list_releases(published: Path) -> list[Manifest]:
    """Every release whose manifest can be read, oldest first."""
    releases = []
    for id in release_ids(published):
        with suppress(DamagedManifest):
            releases.append(read_manifest(published / "releases" / id))
    return releases


def current_release(published: Path) -> Manifest | None:
    """The release that readers see. None if there is none, or if it has lost its manifest."""
    if id := linked_id(published / "current"):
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
    return {link.name: id for link in sorted(published.glob("pins/*")) if (id := linked_id(link))}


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
    (published / "pins" / name).unlink()


def _pinned_id(published: Path, name: str) -> str:
    if name not in (known := pins(published)):
        raise WeirError(f"No pin '{name}' in {published}. Its pins are: {', '.join(known) or 'none'}.")
    return known[name]


def prune(published: Path, staging: Path, keep: int) -> None:
    """Discard all but the newest `keep` releases, the current one and the pinned ones."""
    spared = {linked_id(published / "current"), *pins(published).values()}
    for id in release_ids(published)[::-1][max(keep, 1) :]:
        if id not in spared:
            discard(published / "releases" / id, staging)
