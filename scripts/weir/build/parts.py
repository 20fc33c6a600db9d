"""What the `weir_parts` materialization, and the tests of its models, ask of the node record."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import groupby
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build import reading
from weir.build.versions import Versions
from weir.contracts.rules import threshold_of
from weir.dbt.invocation import say
from weir.privacy.lineage import table_of
from weir.state import nodes
from weir.state.files import digest
from weir.text.names import literal

Rows = Sequence[Sequence[Any]]
"""Each row starts with a part as text, and the name of its type."""


class Work:
    """One model's turn. Its parts are marked pending before a row is touched and built only after, so that an
    interrupted build heals even without transactions."""

    def __init__(self, versions: Versions, id: str, exists: bool) -> None:
        self._versions, self._id = versions, id
        if not exists:
            versions.records.pop(id, None)
        self._old = versions.records.get(id)
        self._new = versions.fresh_record(id)
        is_same = self._old and self._old.sql == self._new.sql
        self._parts = self._new.parts = deepcopy(self._old and is_same and self._old.parts) or nodes.Parts()
        if self._new.reads == reading.ANYTHING and not is_same:
            name = versions.nodes[id]["name"]
            say(f"{name} is built whole in every build: it or a hook reads what weir cannot follow.")
        self.parents = list(self._new.parents)
        if self._old and self._old.code != self._new.code:  # An edit may change the plan, and not the model's own SQL.
            self._new.version = versions.invocation.id
        self.is_current = bool(self._old and self._old.version == self._new.version)
        self.was_interrupted = any(fingerprint is None for fingerprint, _ in self._parts.marks.values())
        self.is_whole = True
        self.pending: list[str] = []
        self.stale: list[str] = []
        """The pending parts, and those that are no longer wanted."""

    def has_changed(self, parent: str) -> bool:
        return not (self._parts.basis and self._old and self._old.parents.get(parent) == self._new.parents[parent])

    def ancestors(self, id: str) -> list[str]:
        return sorted(self._versions.ancestors(id))

    def row_code(self, parent: str) -> str | None:
        return self._versions.row_code(parent)

    def shape(self, sql: str, rows: str, column: str, catalog: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """See `weir.build.following`. `rows` and the keys of `catalog` are ids of nodes, or else names of tables."""
        names = {id: table_of(self._versions.nodes[id]) if id in self.parents else id for id in (rows, *catalog)}
        tables = {names[id]: [name.lower() for name in columns] for id, columns in catalog.items()}
        if self._parts.shape.get("of") != digest(tables):
            from weir.build.following import shape  # Importing sqlglot is slow.

            found = shape(sql, names[rows], column, tables) if rows else {"obstacle": "has an ephemeral model as rows"}
            self._parts.shape = found | {"of": digest(tables)}
            self._parts.basis = ""
            if obstacle := self._parts.shape.get("obstacle"):
                say(f"{self._versions.nodes[self._id]['name']} is built whole whenever it changes, as it {obstacle}.")
        ids = {name: id for id, name in names.items()}
        lookups = [lookup | {"parent": ids[lookup["table"]]} for lookup in self._parts.shape.get("lookups", [])]
        return {"is_followed": "obstacle" not in self._parts.shape, "lookups": lookups}

    def to_hash(self, follows: list[str]) -> list[str]:
        """The parents that are not followed, and whose rows will show whether they have really changed."""
        others = [parent for parent in self.parents if parent not in follows]
        self._parts.contents = {p: self._parts.contents.get(p, "") for p in others}
        is_direct = self._new.reads in (reading.ROWS, reading.PARENTS)
        tables = [p for p in others if is_direct and not p.startswith("function.")]
        self._parts.contents |= {p: self._new.parents[p] for p in others if p not in tables}
        return [parent for parent in tables if self.has_changed(parent) or not self._parts.contents[parent]]

    def compare(self, column: str, query: str, wanted: Rows, contents: dict[str, Any], starts_over: bool) -> None:
        """`wanted` has each part's fingerprint and batch, and `contents` a hashing query's rows for each parent."""
        parts = self._parts
        parts.contents |= {parent: digest(list(rows[0])) for parent, rows in contents.items()}
        self._wanted = {_literal(*row[:2]): str(row[2]) for row in wanted}
        self._batch_of = {_literal(*row[:2]): row[3] for row in wanted}
        basis = digest(
            [self._new.sql, query, parts.contents, self._new.reads == reading.ANYTHING and self._new.version]
        )
        if starts_over or basis != parts.basis:
            parts.marks = {}
        self._is_new = starts_over or basis != parts.basis
        parts.column, parts.basis = column, basis
        self.reopen([])

    def reopen(self, rows: Rows) -> None:
        marks, reopened = self._parts.marks, {_literal(*row[:2]) for row in rows}
        marks |= dict.fromkeys(reopened & marks.keys(), (None, 0))
        self.pending = sorted(part for part, new in self._wanted.items() if marks.get(part, [None])[0] != new)
        self.stale = sorted({*self.pending, *(marks.keys() - self._wanted.keys())})
        self.is_whole = self._is_new or (bool(self.pending) and len(self.pending) == len(self._wanted))

    def batches(self) -> list[list[str]]:
        """The pending parts, in the groups and the order in which to insert them."""
        return [
            list(parts)
            for _, parts in groupby(sorted(self.pending, key=self._batch_of.__getitem__), self._batch_of.get)
        ]

    def begin(self) -> None:
        if not (self.is_whole or self.stale):
            return
        record = deepcopy(self._new)
        nodes.reopen(record, self.stale)
        if self.is_whole and record.parts:
            record.parts.basis = ""
        self._save(record)

    def finish(self) -> None:
        parts, run = self._parts, self._versions.run
        if not self.is_current:
            kept = {part: mark for part, mark in parts.marks.items() if part in self._wanted}
            parts.marks = kept | {part: (self._wanted[part], run) for part in self.pending}
            parts.whole_in = run if self.is_whole else parts.whole_in
            self._save(self._new)

    def _save(self, record: nodes.Record) -> None:
        with self._versions.connect() as connection:
            nodes.save(connection, {self._id: record})
        self._versions.records[self._id] = record


def unverified(versions: Versions, test: str, model: str) -> dict[str, Any] | None:
    """The parts of a model that a test has yet to read, and their column. None if it has to read them all."""
    node, passed, built = versions.nodes[test], versions.records.get(test), versions.records.get(model)
    parts = built.parts if built else None
    if not (passed and parts) or passed.code != versions.code.of[test] or parts.whole_in > passed.run:
        return None
    if threshold_of(node) or node["config"]["store_failures"] or passed.reads == reading.ANYTHING:
        return None
    # A change in a parent of the model shows in the model's parts. A change in any other table could fail any row.
    changed = {parent for parent, version in versions.parents(test).items() if passed.parents.get(parent) != version}
    if changed - {model} - _followed(versions, node, model, parts):
        return None
    return {"column": parts.column, "parts": [part for part, (_, run) in parts.marks.items() if run > passed.run]}


def _followed(versions: Versions, test: Mapping[str, Any], model: str, parts: nodes.Parts) -> set[str]:
    if "weir_feed" in versions.nodes[model]["config"]["meta"]:
        is_rule = test.get("attached_node") == model and test["test_metadata"]["name"] == "relationships"
        return versions.ancestors(model) if is_rule else set()
    lookups = parts.shape.get("lookups", [])
    parents = {table_of(versions.nodes[parent]): parent for parent in versions.parents(model)}
    if not test.get("test_metadata"):  # Of a table that it looks up, a model follows only some columns.
        return set(parents.values()) - {parents.get(lookup["table"]) for lookup in lookups}
    # A reference holds as it did if it is to the very rows that the model looks up.
    field = test["test_metadata"]["kwargs"].get("field")
    return {parents.get(one["table"], "") for one in lookups if field == test["column_name"] in one["columns"]}


def stamps(connection: Connection, versions: Versions, model: str, column: str) -> dict[str, str] | None:
    """By ISO date, the id of the run that built it: a run's number recurs in a warehouse that is restored."""
    record = versions.records.get(model)
    if not (record and record.parts and record.parts.column == column):
        return None
    ids = dict(connection.execute("select run_number, run_id from audit.runs").fetchall())
    dates = {part.split("'")[1]: run for part, (_, run) in record.parts.marks.items() if part.startswith("date ")}
    return {date: ids[run] for date, run in dates.items()}


def _literal(text: str | None, data_type: str) -> str:
    if text is None or data_type.lower() in ("integer", "bigint"):
        return text or "null"
    return f"date {literal(text)}" if data_type.lower() == "date" else f"cast({literal(text)} as {data_type})"
