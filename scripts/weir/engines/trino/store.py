"""Publish inside Trino.

A mart's rows are copied to a store in `weir_releases`, a date at a time, each part under the hash of its rows. Parts
never change, and releases share them. The views in `published` show the parts that one table, the pointer, lists;
replacing it is one Iceberg commit, which switches every mart at once. Manifests stay in WEIR_HOME.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weir.engines.trino.session import Trino, listed
from weir.errors import WeirError
from weir.publish.manifest import Column, Manifest, Part, Table
from weir.publish.mart import Mart, in_parts, part_key
from weir.publish.releases import current_release, list_releases, make_current
from weir.publish.store import Item, Result, Store
from weir.state.files import digest
from weir.text.names import identifier, literal

STORES, VIEWS = "weir_releases", "published"
POINTER = f"{STORES}._current"
RELEASE_VIEW = "_release"
NESTED = ("array", "map", "row")
PARTS_AT_ONCE = 90
"""Trino writes to at most 100 partitions in a statement."""


@dataclass(frozen=True)
class Pointer:
    release: str | None
    parts: dict[str, set[str]]
    """By store."""


class TrinoStore(Store):
    def __init__(self, published: Path, trino: Trino) -> None:
        self.published, self.trino, self.pointer = published, trino, Pointer(None, {})
        self.no_release = f"Nothing has been published to the catalog {trino.catalog}. Publish with: weir run"

    def query(self, sql: str) -> tuple[list[Column], list[list[Any]]]:
        return self.trino.query(sql)

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return self.trino.each(function, items)

    def relation(self, release: Manifest, table: Table) -> str:
        columns = ", ".join(identifier(column.name) for column in table.columns)
        return f"(select {columns} from {_relation(_store(table))} where _part in {listed(_parts(table))})"

    def hash_parts(self, relation: str, columns: list[Column], key: str) -> dict[str, Part]:
        sums = self.trino.rows(f"select {key}, count(*), {_checksum(columns)} from {relation} group by 1")
        return {key: Part(rows, digest([key, rows, checksum])) for key, rows, checksum in sums}

    def combine(self, columns: list[Column], parts: Collection[Part]) -> str:
        return digest([columns, [part.hash for part in parts]] if parts else None)

    def write(self, marts: list[Mart], plan: Manifest, current: Manifest | None) -> Manifest:
        self.each(self.trino.rows, [f"create schema if not exists {schema}" for schema in (STORES, VIEWS)])
        self.each(lambda mart: self._fill(mart, plan.tables[mart.name]), marts)
        return plan

    def repair(self, marts: list[Mart], current: Manifest) -> None:
        self.write(marts, current, current)

    def damage(self, release: Manifest) -> str | None:
        stores = self.trino.tables(STORES)
        for table in release.tables.values():
            if f"{STORES}.{_store(table)}" not in stores or self._missing(table):
                return f"Rows of {table.name} are missing from {STORES}"
        return None

    def show(self, release: Manifest) -> None:
        """A view cannot change with the pointer. One whose columns change is absent for a moment, and never wrong."""
        parts = {_store(table): _parts(table) for table in release.tables.values()}
        if Pointer(release.id, parts) == self.pointer:
            return
        for store in self.pointer.parts.keys() - parts.keys():
            self.trino.rows(f"drop view if exists {VIEWS}.{identifier(store.rpartition('__')[0])}")
        rows = ", ".join(f"({literal(store)}, {literal(' '.join(parts.get(store, ())))})" for store in ["", *parts])
        self.trino.rows(
            f"create or replace table {POINTER} as select {literal(release.id)} as release, store, part "
            f"from (values {rows}) as stores (store, parts) cross join unnest(split(parts, ' ')) as parts (part)"
        )
        self.mend()

    def sweep(self, has_lost_one: bool) -> None:
        wanted: dict[str, set[str]] = {}
        for table in (table for release in list_releases(self.published) for table in release.tables.values()):
            wanted.setdefault(_store(table), set()).update(_parts(table))
        # The release stands whatever becomes of its tidying, which the next one does again.
        with suppress(WeirError):
            for name in self.trino.tables(STORES) - {POINTER}:
                if (store := name.partition(".")[2]) not in wanted:
                    self.trino.rows(f"drop table {_relation(store)}")
            if has_lost_one:
                self.each(lambda store: self._trim(store, wanted[store]), wanted)

    @contextmanager
    def locked(self, verb: str) -> Iterator[None]:
        with super().locked(verb):
            self.mend()
            try:
                yield
            except WeirError:
                with suppress(WeirError):
                    self.mend()
                raise

    def mend(self) -> None:
        """The pointer is the truth. After an interrupted switch, bring the `current` link and the views into line."""
        existing, self.pointer = self.trino.tables(STORES, VIEWS), Pointer(None, {})
        if POINTER not in existing:
            return
        rows = self.trino.rows(f"select release, store, array_agg(part) from {POINTER} group by release, store")
        self.pointer = Pointer(rows[0][0], {store: set(parts) for _, store, parts in rows if store})
        make_current(self.published, rows[0][0])
        if release := current_release(self.published):
            views = {name: _view(table) for name, table in release.tables.items()}
            views[RELEASE_VIEW] = f"select max(release) as release from {POINTER}"
            lacking = [name for name in views if f"{VIEWS}.{name.lower()}" not in existing]
            self.each(self.trino.rows, [f"create view {VIEWS}.{identifier(name)} as {views[name]}" for name in lacking])

    def _fill(self, mart: Mart, table: Table) -> None:
        """An insert is all or nothing, so a part that is there is whole."""
        if _parts(table) == self.pointer.parts.get(_store(table)):
            return
        store, columns = _relation(_store(table)), ", ".join(identifier(column.name) for column in table.columns)
        self.trino.rows(
            f"create table if not exists {store} with (partitioning = array['_part']) as "
            f"select {columns}, cast(null as varchar) as _part from {mart.relation} with no data"
        )
        missing = self._missing(table)
        for first in range(0, len(missing), PARTS_AT_ONCE):
            keys = missing[first : first + PARTS_AT_ONCE]
            hashes = " ".join(f"when {literal(key)} then {literal(table.parts[key].hash)}" for key in keys)
            self.trino.rows(
                f"insert into {store} select {columns}, case {part_key(table.partition_by)} {hashes} end "
                f"from {mart.relation} where {in_parts(table.partition_by, keys)}"
            )

    def _trim(self, store: str, wanted: set[str]) -> None:
        if unwanted := self._stored(store) - wanted:
            self.trino.rows(f"delete from {_relation(store)} where _part in {listed(unwanted)}")

    def _missing(self, table: Table) -> list[str]:
        stored = self._stored(_store(table))
        return [key for key, part in table.parts.items() if part.rows and part.hash not in stored]

    def _stored(self, store: str) -> set[str]:
        partitions = _relation(f"{store}$partitions")
        return {part for (part,) in self.trino.rows(f'select "partition"._part from {partitions}')}


def _checksum(columns: Collection[Column]) -> str:
    """`checksum` adds up its rows' hashes, and that of a plain row would not notice two rows swapping a value."""
    return f"to_hex(checksum(md5(to_utf8(json_format(cast(array[{', '.join(map(_text, columns))}] as json))))))"


def _text(column: Column) -> str:
    name = identifier(column.name)
    if column.type.startswith(NESTED):
        return f"to_hex(to_utf8(json_format(cast({name} as json))))"
    return f"to_hex({name})" if column.type == "varbinary" else f"cast({name} as varchar)"


def _view(table: Table) -> str:
    columns = ", ".join(identifier(column.name) for column in table.columns)
    shown = f"select part from {POINTER} where store = {literal(_store(table))}"
    return f"select {columns} from {_relation(_store(table))} where _part in ({shown})"


def _parts(table: Table) -> set[str]:
    return {part.hash for part in table.parts.values()}


def _store(table: Table) -> str:
    """A mart has a store for each set of columns that it has had."""
    return f"{table.name.lower()}__{digest(table.columns)[:8]}"


def _relation(store: str) -> str:
    return f"{STORES}.{identifier(store)}"
