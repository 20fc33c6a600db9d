"""Publish and roll back. Everything is written in staging first; what readers see changes only by renames."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from weir.errors import WeirError
from weir.publish.assemble import assemble, restore
from weir.publish.cache import MEMORY, Memory, note, recall
from weir.publish.database import DATABASE, prepare, seal
from weir.publish.disk import PENDING, exclusively, linked_id
from weir.publish.hashing import in_utc
from weir.publish.manifest import Manifest, Table
from weir.publish.purge import MARKS, Marks, purge
from weir.publish.releases import current_release, find_release, next_id, prune, release_ids
from weir.publish.survey import Mart, remember, survey
from weir.state.files import sync

KEEP = 10


@dataclass(frozen=True)
class Outcome:
    release: str
    is_new: bool
    changed: list[str]
    """The tables that were added, altered or removed."""
    removed: list[str] = field(default_factory=list)
    """The earlier releases that were deleted for holding a column that is now personal."""
    exposed: dict[str, list[str]] = field(default_factory=dict)
    """The pins that keep such a release, with those columns."""


def publish(
    connection: duckdb.DuckDBPyConnection,
    published: Path,
    marts: list[Mart],
    provenance: dict[str, object],
    keep: int = KEEP,
    marks: Marks | None = None,
) -> Outcome:
    """Show readers these marts: as a new release if any differs, else by mending the current one."""
    published = published.absolute()
    with _explained("publish to", published), in_utc(connection):
        (published / "releases").mkdir(parents=True, exist_ok=True)
        with exclusively(published) as staging:
            release, memory = current_release(published), recall(published)
            old = release.tables if release else {}
            new = {m.name: survey(connection, m, old.get(m.name), memory.stamps.get(m.name, {})) for m in marts}
            changed = changed_tables(old, new)
            is_new = release is None or bool(changed)

            if release is None or changed:
                now = datetime.now(UTC).isoformat(timespec="seconds")
                plan = Manifest(
                    staging / "release", next_id(published), now, provenance | ({MARKS: marks} if marks else {}), new
                )
                release = assemble(connection, marts, plan, release)
            elif release.damaged_files():
                plan = replace(release, folder=staging / "release")
                restore(release, assemble(connection, marts, plan, release))

            stamps = {mart.name: remember(mart, new[mart.name]) for mart in marts}
            _show(published, staging, release, replace(memory, stamps=stamps))
            prune(published, staging, keep)
            return Outcome(release.id, is_new, changed, *purge(published, staging, marts, marks or {}))


def rollback(published: Path, id: str | None = None) -> Outcome:
    """Show readers another release: by default, the one before the current."""
    published = published.absolute()
    if not release_ids(published):
        raise WeirError(f"Nothing has been published to {published}. Publish with: dbt build")
    with _explained("roll back", published), exclusively(published) as staging:
        release, current = find_release(published, id or previous_id(published)), current_release(published)
        if damaged := release.damaged_files():
            raise WeirError(
                f"{release.folder / min(damaged)} is missing or was altered, so release {release.id} "
                "is not whole. Choose another: weir releases"
            )
        _show(published, staging, release, recall(published))
        old, new = current.tables if current else {}, release.tables
        return Outcome(release.id, False, changed_tables(old, new))


def _show(published: Path, staging: Path, release: Manifest, memory: Memory) -> None:
    """Make `current` and `marts.duckdb` hold a release, which may still be in staging."""
    live, database, current = published / DATABASE, staging / DATABASE, current_release(published)
    if seal(live, release) != memory.database:
        prepare(database, release, live, current, memory.database)
        sync(database)
        memory = replace(memory, database=seal(database, release))
    if memory != recall(published):
        note(staging, memory)

    if linked_id(published / "current") != release.id:
        is_staged = release.folder.parent == staging
        link = staging / (PENDING if is_staged else "earlier")
        link.symlink_to(f"releases/{release.id}")
        if is_staged:
            release.folder.rename(published / "releases" / release.id)
            sync(published / "releases")
        link.replace(published / "current")
    # A reader's write-ahead log belongs to the file that it opened, and would stop ours from opening.
    (published / f"{DATABASE}.wal").unlink(missing_ok=True)
    for name in (DATABASE, MEMORY):
        if (staging / name).exists():
            (staging / name).replace(published / name)
    sync(published)


def changed_tables(old: dict[str, Table], new: dict[str, Table]) -> list[str]:
    return sorted(name for name in old | new if old.get(name) != new.get(name))


def previous_id(published: Path) -> str:
    current = linked_id(published / "current")
    earlier = [id for id in release_ids(published) if current is None or id < current]
    if not earlier:
        raise WeirError(f"No release before {current} is kept in {published}. See what is: weir releases")
    return earlier[-1]


@contextmanager
def _explained(verb: str, published: Path) -> Iterator[None]:
    before = linked_id(published / "current")
    try:
        yield
    except (OSError, duckdb.Error) as error:
        if (now := linked_id(published / "current")) != before:
            state = f"Release {now} is current, but {DATABASE} may still hold the earlier one."
        else:
            state = f"The earlier release, {now}, stays." if now else "Nothing is published yet."
        cause = str(error).partition("\n")[0].rstrip(".")
        raise WeirError(f"Could not {verb} {published}: {cause}.\n{state} Fix the cause and try again.") from error
