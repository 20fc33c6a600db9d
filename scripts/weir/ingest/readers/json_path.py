"""Follow `records` through the objects and lists of JSON documents."""

from collections.abc import Iterator
from itertools import chain

from weir.ingest.readers import json_columns, json_records, json_rows, limits
from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.envelope import TELLING, Envelope
from weir.ingest.readers.json_cursor import Cursor
from weir.ingest.readers.nesting import Parent, held
from weir.ingest.readers.records import Record
from weir.ingest.readers.values import text

TOP = "parent"
"""Stands for the outermost object in the names of columns, since it has no name."""


class Walk:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.has_arrived = False
        """Whether the path has led to records, or to an empty list where they would be."""
        self.envelope = Envelope({})

    def document(self, cursor: Cursor) -> Iterator[Record]:
        if path := self._settings.records:
            return self._through(cursor, path, [TOP])
        return json_rows.records(_sources(cursor, self._settings), self._settings)

    def nothing_there(self) -> UnreadableError:
        return UnreadableError(
            f"Nothing is at `records: {self._settings.records}`. Set it to the dotted path of the array. "
            "If only some lines of the file have one, set `format: jsonl`."
        )

    def _through(self, cursor: Cursor, rest: str, names: list[str], depth: int = 1) -> Iterator[Record]:
        limits.check_nesting(depth)
        if cursor.peek() == "{":
            parent = Parent(names, self._settings)
            yield from parent.handed_down(self._members(cursor, rest, names, parent))
        elif cursor.peek() == "[":
            is_empty, outer = True, dict(self.envelope.values)
            for _ in cursor.items():
                is_empty = False
                yield from self._through(cursor, rest, names, depth + 1)
            self.has_arrived |= is_empty
            self.envelope.values = outer  # What one of many parents says is not about the whole.
        elif (source := cursor.value()) != "null":
            yield source

    def _members(self, cursor: Cursor, rest: str, names: list[str], parent: Parent) -> Iterator[Record]:
        beside: json_rows.NameLists = {}
        keys = cursor.names()

        def others() -> Iterator[str]:
            """Pass the object's members, stopping before each that is on the path."""
            for key in keys:
                if f"{rest}.".startswith(f"{key}."):
                    yield key
                else:
                    self._pass(cursor, key, parent, beside)

        def rows(first: str, sources: Iterator[str]) -> Iterator[str]:
            yield first
            yield from sources
            for _ in others():
                yield from _sources(cursor, self._settings)

        for key in others():
            if key != rest:
                yield from self._through(cursor, rest[len(key) + 1 :], [*names, key])
                continue
            self.has_arrived = True
            sources = _sources(cursor, self._settings)
            if (first := next(sources, None)) is not None:
                # The names of arrays may stand after them.
                found = held(rows(first, sources)) if json_rows.is_array(first) else chain([first], sources)
                yield from json_rows.records(found, self._settings, beside)

    def _pass(self, cursor: Cursor, key: str, parent: Parent, beside: json_rows.NameLists, depth: int = 1) -> None:
        """A member off the path may be a value of the parent, or name the columns. It is never held whole."""
        limits.check_nesting(depth)
        if cursor.peek() == "{":
            for inner in cursor.names():
                self._pass(cursor, f"{key}.{inner}", parent, beside, depth + 1)
        elif cursor.peek() == "[":
            some = [source for place, source in enumerate(cursor.elements()) if place <= limits.COLUMNS]
            if len(beside) < limits.COLUMNS and (names := json_rows.names_in(list(map(json_records.value_of, some)))):
                beside[key] = names
        else:
            source = cursor.value()
            if parent.takes_values:
                parent.add(key, text(json_records.value_of(source), self._settings.decimal))
            if self._settings.is_whole and TELLING.fullmatch(key):
                self.envelope.values[key] = json_records.value_of(source)


def _sources(cursor: Cursor, settings: Settings) -> Iterator[str]:
    if cursor.peek() == "[":
        yield from cursor.elements()
    elif (source := cursor.value()) != "null":
        yield from json_columns.records(source, settings)
