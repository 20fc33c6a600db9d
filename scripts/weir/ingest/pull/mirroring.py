"""Take from a store of files those that are new or changed. The position has the version of each that was taken."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from weir.contracts import Feed
from weir.contracts.patterns import match
from weir.errors import WeirError
from weir.ingest.landing import archives
from weir.ingest.landing.inbox import UNFINISHED, find_sidecar
from weir.ingest.pull.outlet import Outlet, UnavailableError
from weir.ingest.readers import UnreadableError
from weir.state.files import digest
from weir.text.terminal import printable, some

COMMIT_FILES, COMMIT_BYTES = 500, 2**26
"""So much is fetched before the position moves."""


@dataclass(frozen=True)
class Remote:
    version: str
    """Changes whenever the content does."""
    size: int


Fetch = Callable[[str, Path], bool]
"""Copies a listed file, and says whether it was still the listed version from start to end."""


def mirror(listed: Mapping[str, Remote], fetch: Fetch, outlet: Outlet) -> None:
    """`listed` has all the store's files, by their paths below the feed's folder."""
    feed = outlet.contract.settings
    groups = _groups(listed, outlet)
    taken = {name: version for name, version in outlet.position.items() if name in listed}
    wanted = {name for names in groups.values() for name in names}
    changing, files, size = [], 0, 0
    for head, names in groups.items():
        group = sorted({head, *names})
        # Other patterns may take other members of an archive.
        version = digest([(listed[name].version, feed.files * archives.is_archive(Path(name))) for name in group])
        if taken.get(head) == version:
            continue
        for name in group:
            _check_place(name, wanted, outlet.journal.inbox)
        drafts = {name: draft for name in group if (draft := outlet.draft_named(name))}
        if len(drafts) < len(group):
            outlet.waiting.append(head)
            continue
        kept = []
        if all(fetch(name, draft) for name, draft in drafts.items()):
            taken[head] = version
            kept = [name for name in names if _will_land(feed, name, drafts[name], outlet.notes)]
        else:
            changing += names
        for name in drafts.keys() - {*kept, *[head] * bool(kept)}:
            drafts[name].unlink(missing_ok=True)
        files, size = files + len(group), size + sum(listed[name].size for name in group)
        if files >= COMMIT_FILES or size >= COMMIT_BYTES:
            outlet.commit(dict(taken))
            files = size = 0
    outlet.commit(taken)
    if changing and feed.extract == "full":
        raise UnavailableError(printable(f"The extract is still being written: {some(changing)}."))
    if changing:
        outlet.notes.append(printable(f"Left for the next pull, as still being written: {some(changing)}."))


def _groups(listed: Mapping[str, Remote], outlet: Outlet) -> dict[str, list[str]]:
    """The wanted files, under the name of their control file or else their own.

    A group travels together, since none of it stays in the inbox once it has landed.
    """
    feed = outlet.contract.settings
    extension = feed.control.sidecar if feed.control else None
    groups: dict[str, list[str]] = {}
    unmatched = []
    for name in sorted(listed):
        if UNFINISHED.search(name) or (extension and name.endswith(extension)):
            continue
        if match(feed.files, name) or (archives.is_archive(Path(name)) and _may_hold(feed.files, name)):
            sidecar = extension and find_sidecar(Path(name), extension, lambda one: one.as_posix() in listed)
            groups.setdefault(sidecar.as_posix() if sidecar else name, []).append(name)
        else:
            unmatched.append(name)
    if unmatched:
        outlet.notes.append(printable(f"Left at the source, as no pattern in files fits: {some(unmatched)}."))
    return groups


def _may_hold(patterns: list[str], archive: str) -> bool:
    """Whether the archive's path fits a pattern's beginning."""
    beginnings = [each[: cut.end()] for each in patterns for cut in re.finditer(r"\*|/(?![^{]*\})", each)]
    return bool(match(beginnings, f"{archive}/"))


def _will_land(feed: Feed, name: str, draft: Path, notes: list[str]) -> bool:
    """An archive with no member for the feed would never land, and so never leave the inbox."""
    if not archives.is_archive(Path(name)):
        return True
    try:
        members = archives.members(draft)
    except UnreadableError as error:
        raise WeirError(printable(f"{name}: {error}")) from None
    if not (is_wanted := any(match(feed.files, f"{name}/{member}") for member in members)):
        notes.append(printable(f"Left at the source, as no pattern in files fits a member: {name}."))
    return is_wanted


def _check_place(name: str, wanted: set[str], inbox: Path) -> None:
    """A bucket allows names that a disk does not."""
    path = PurePosixPath(name)
    is_too_long = len(name.encode()) > 1024 or any(len(part.encode()) > 255 for part in path.parts)
    is_below_file = (str(folder) in wanted or (inbox / folder).is_file() for folder in path.parents)
    if is_too_long or path.is_absolute() or any(is_below_file) or (inbox / name).is_dir():
        raise WeirError(f"{name!r} cannot be the name of a file in the inbox. Rename it at the source.")
