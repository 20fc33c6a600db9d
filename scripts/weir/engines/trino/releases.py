"""Publish and roll back inside Trino.

A mart's rows are copied to a store in `weir_releases`, a date at a time, each part under the hash of its rows. Parts
never change, and releases share them. The views in `published` show the parts that one table, the pointer, lists;
replacing it is one Iceberg commit, which switches every mart at once. Manifests stay in WEIR_HOME.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from weir.engines.trino.session import Trino, listed
from weir.engines.trino.survey import part_key, survey
from weir.errors import WeirError
from weir.publish import Manifest, Mart, Outcome, Table, current_release, find_release, list_releases
from weir.publish.cache import Memory, note, recall
from weir.publish.disk import exclusively, linked_id
from weir.publish.manifest import MANIFEST, write_manifest
from weir.publish.purge import MARKS, Marks, purge
from weir.publish.releases import next_id, prune, release_ids
from weir.publish.survey import in_parts, remember
from weir.publish.switch import KEEP, changed_tables, previous_id
from weir.state.files import digest, sync
from weir.text.names import identifier, literal

STORES, VIEWS = "weir_releases", "published"
POINTER = f"{STORES}._current"
RELEASE_VIEW = "_release"
PARTS_AT_ONCE = 90
"""Trino writes to at most 100 partitions in a statement."""


@dataclass(frozen=True)
class Pointer:
    release: str | None
    parts: dict[str, set[str]]
    """By store."""


def publish(trino: Trino, published: Path, marts: list[Mart], provenance: dict[str, object], marks: Marks) -> Outcome:
    (published / "releases").mkdir(parents=True, exist_ok=True)
    with _switching(trino, published) as (staging, pointer):
        release, stamps = current_release(published), recall(published).stamps
        old = release.tables if release else {}
        tables = trino.each(lambda mart: survey(trino, mart, old.get(mart.name), stamps.get(mart.name, {})), marts)
        new = {table.name: table for table in tables}
        changed = changed_tables(old, new)
        is_new = release is None or bool(changed)

        trino.each(trino.rows, [f"create schema if not exists {schema}" for schema in (STORES, VIEWS)])
        unshown = [mart for mart in marts if _parts(new[mart.name]) != pointer.parts.get(_store(new[mart.name]))]
        trino.each(lambda mart: _fill(trino, mart, new[mart.name]), unshown)
        if release is None or changed:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            provenance = provenance | ({MARKS: marks} if marks else {})
            release = _record(published, Manifest(staging / "release", next_id(published), now, provenance, new))
        _show(trino, published, pointer, release)

        note(published, Memory({mart.name: remember(mart, new[mart.name]) for mart in marts}))
        before = release_ids(published)
        prune(published, staging, KEEP)
        removed, exposed = purge(published, staging, marts, marks)
        # The release stands whatever becomes of its tidying, which the next one does again.
        with suppress(WeirError):
            _sweep(trino, list_releases(published), has_lost_one=before != release_ids(published))
        return Outcome(release.id, is_new, changed, removed, exposed)


def rollback(trino: Trino, published: Path, id: str | None) -> Outcome:
    if not release_ids(published):
        raise WeirError(f"Nothing has been published to the catalog {trino.catalog}. Publish with: weir run")
    with _switching(trino, published) as (_, pointer):
        release, current = find_release(published, id or previous_id(published)), current_release(published)
        stores = trino.tables(STORES)
        for table in release.tables.values():
            if f"{STORES}.{_store(table)}" not in stores or _missing(trino, table):
                raise WeirError(f"Release {release.id} has lost rows of {table.name}. Choose another: weir releases")
        _show(trino, published, pointer, release)
        return Outcome(release.id, False, changed_tables(current.tables if current else {}, release.tables))


def mend(trino: Trino, published: Path) -> Pointer:
    """The pointer is the truth. After an interrupted switch, bring the `current` link and the views into line."""
    existing, pointer = trino.tables(STORES, VIEWS), Pointer(None, {})
    if POINTER in existing:
        rows = trino.rows(f"select release, store, array_agg(part) from {POINTER} group by release, store")
        pointer = Pointer(rows[0][0], {store: set(parts) for _, store, parts in rows if store})
    if pointer.release and linked_id(published / "current") != pointer.release:
        (published / ".current").unlink(missing_ok=True)
        (published / ".current").symlink_to(f"releases/{pointer.release}")
        (published / ".current").replace(published / "current")
    if pointer.release and (release := current_release(published)):
        views = {name: _view(table) for name, table in release.tables.items()}
        views[RELEASE_VIEW] = f"select max(release) as release from {POINTER}"
        lacking = [name for name in views if f"{VIEWS}.{name.lower()}" not in existing]
        trino.each(trino.rows, [f"create view {VIEWS}.{identifier(name)} as {views[name]}" for name in lacking])
    return pointer


@contextmanager
def _switching(trino: Trino, published: Path) -> Iterator[tuple[Path, Pointer]]:
    with exclusively(published) as staging:
        pointer = mend(trino, published)
        try:
            yield staging, pointer
        except WeirError:
            with suppress(WeirError):
                mend(trino, published)
            raise


def _fill(trino: Trino, mart: Mart, table: Table) -> None:
    """An insert is all or nothing, so a part that is there is whole."""
    store, columns = _relation(_store(table)), ", ".join(identifier(column.name) for column in table.columns)
    trino.rows(
        f"create table if not exists {store} with (partitioning = array['_part']) as "
        f"select {columns}, cast(null as varchar) as _part from {mart.relation} with no data"
    )
    missing = _missing(trino, table)
    for first in range(0, len(missing), PARTS_AT_ONCE):
        keys = missing[first : first + PARTS_AT_ONCE]
        hashes = " ".join(f"when {literal(key)} then {literal(table.parts[key].hash)}" for key in keys)
        trino.rows(
            f"insert into {store} select {columns}, case {part_key(table.partition_by)} {hashes} end "
            f"from {mart.relation} where {in_parts(table.partition_by, keys)}"
        )


def _record(published: Path, draft: Manifest) -> Manifest:
    draft.folder.mkdir()
    write_manifest(draft)
    sync(draft.folder / MANIFEST, draft.folder)
    draft.folder.rename(published / "releases" / draft.id)
    sync(published / "releases")
    return find_release(published, draft.id)


def _show(trino: Trino, published: Path, pointer: Pointer, release: Manifest) -> None:
    """A view cannot change with the pointer. One whose columns change is absent for a moment, and never wrong."""
    parts = {_store(table): _parts(table) for table in release.tables.values()}
    if Pointer(release.id, parts) == pointer:
        return
    for store in pointer.parts.keys() - parts.keys():
        trino.rows(f"drop view if exists {VIEWS}.{identifier(store.rpartition('__')[0])}")
    rows = ", ".join(f"({literal(store)}, {literal(' '.join(parts.get(store, ())))})" for store in ["", *parts])
    trino.rows(
        f"create or replace table {POINTER} as select {literal(release.id)} as release, store, part "
        f"from (values {rows}) as stores (store, parts) cross join unnest(split(parts, ' ')) as parts (part)"
    )
    mend(trino, published)


def _sweep(trino: Trino, releases: list[Manifest], has_lost_one: bool) -> None:
    """Delete the stores and parts that no release has any longer."""
    wanted: dict[str, set[str]] = {}
    for table in (table for release in releases for table in release.tables.values()):
        wanted.setdefault(_store(table), set()).update(_parts(table))
    for name in trino.tables(STORES) - {POINTER}:
        if (store := name.partition(".")[2]) not in wanted:
            trino.rows(f"drop table {_relation(store)}")
    if has_lost_one:
        trino.each(partial(_trim, trino, wanted), wanted)


def _trim(trino: Trino, wanted: dict[str, set[str]], store: str) -> None:
    if unwanted := _stored(trino, store) - wanted[store]:
        trino.rows(f"delete from {_relation(store)} where _part in {listed(unwanted)}")


def _view(table: Table) -> str:
    columns = ", ".join(identifier(column.name) for column in table.columns)
    shown = f"select part from {POINTER} where store = {literal(_store(table))}"
    return f"select {columns} from {_relation(_store(table))} where _part in ({shown})"


def _missing(trino: Trino, table: Table) -> list[str]:
    stored = _stored(trino, _store(table))
    return [key for key, part in table.parts.items() if part.rows and part.hash not in stored]


def _stored(trino: Trino, store: str) -> set[str]:
    return {part for (part,) in trino.rows(f'select "partition"._part from {_relation(store + "$partitions")}')}


def _parts(table: Table) -> set[str]:
    return {part.hash for part in table.parts.values()}


def _store(table: Table) -> str:
    """A mart has a store for each set of columns that it has had."""
    return f"{table.name.lower()}__{digest(table.columns)[:8]}"


def _relation(store: str) -> str:
    return f"{STORES}.{identifier(store)}"
