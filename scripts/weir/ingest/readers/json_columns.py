"""JSON that is laid out by column or by index, as a data frame writes it: an object in place of an array."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from weir.ingest.readers import header, json_records
from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.json_cursor import Cursor
from weir.ingest.readers.records import Fields

INDEX = "index"
"""The column for the labels of the rows, unless they only count from 0."""

Table = dict[str, dict[str, str]]
"""The source of each value, by its row's label and its column's name."""


def records(source: str, settings: Settings) -> Iterable[str]:
    """The sources of the records that an object stands for. Most are one record."""
    value = json_records.value_of(source)
    if not isinstance(value, dict) or not value or value.keys() & set(settings.lists or ()):
        return [source]
    if all(_is_column(value.get(name)) for name in settings.header or value):
        names = [name for name in value if _is_column(value[name]) and name in (settings.header or value)]
        if len({len(value[name]) for name in names}) > 1:
            raise UnreadableError("The values are listed by column, and the lists differ in length. Ask for it again.")
        members = _members(source)
        rows = _turned({name: _members(members.pop(name)) for name in names})
        return _sources({label: members | row for label, row in rows.items()}, settings)
    is_table = all(isinstance(each, dict) and _is_column(list(each.values())) for each in value.values())
    if not is_table or (by_column := _is_by_column(value, settings)) is None:
        return [source]
    table = {key: _members(member) for key, member in _members(source).items()}
    return _sources(_turned(table) if by_column else table, settings)


def refuse_wrapped(only: Fields, settings: Settings) -> None:
    """Before there is a contract, a file's only record must not be a table that has other values beside it."""
    if settings.columns or settings.header:
        return
    lengths: Counter[str] = Counter()
    for name, text in only.items():
        column, _, label = name.rpartition(".")
        if column and label.isdecimal():
            lengths[column] += 1
        elif text and text.startswith("[") and _is_column(items := json_records.value_of(text)):
            lengths[name] = len(items)
    for (path, length), count in Counter((name.rpartition(".")[0], n) for name, n in lengths.items()).items():
        if count > 1 and length > 1:
            names = ",".join(name for name in lengths if lengths[name] == length and "." not in name)
            raise UnreadableError(
                "The file seems to hold a table that is listed by column. For its rows, set "
                f"{f'`records: {path}`' if path else f'`header: {names}`'}. "
                "If the file is one record, name its other fields in `header:`."
            )


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _is_by_column(value: dict[str, dict[str, Any]], settings: Settings) -> bool | None:
    """Whether the outer keys name the columns, or else the inner ones. None if it is one record."""
    inner = list(dict.fromkeys(key for each in value.values() for key in each))
    if known := settings.header or settings.columns:
        dotted = [f"{name}.{key}" for name, each in value.items() for key in each]
        if header.matches(dotted, known):
            return None
        if (outside := header.matches(list(value), known)) != (inside := header.matches(inner, known)):
            return outside > inside
    if _are_numbers(inner) != _are_numbers(value):
        return _are_numbers(inner)
    if known or len(value) < 2 or 2 * sum(map(len, value.values())) <= len(value) * len(inner):
        return None
    raise UnreadableError(
        "The file is an object of objects that have the same keys, so either level could name the columns. "
        "Name them: `header: NAME,NAME`. If it is one record, name them as OUTER.INNER."
    )


def _are_numbers(keys: Collection[str]) -> bool:
    return all(key.isdecimal() for key in keys)


def _members(source: str) -> dict[str, str]:
    """The sources of an object's values by key, or of an array's by place."""
    cursor = Cursor(iter([source]))
    if cursor.peek() == "{":
        return {key: cursor.value() for key in cursor.names()}
    return {str(place): item for place, item in enumerate(cursor.elements())}


def _turned(columns: Table) -> Table:
    rows: Table = {}
    for name, values in columns.items():
        for label, value in values.items():
            rows.setdefault(label, {})[name] = value
    return rows


def _sources(table: Table, settings: Settings) -> Iterator[str]:
    is_labelled = table.keys() != set(map(str, range(len(table)))) or INDEX in settings.columns
    for label, row in table.items():
        fields = {INDEX: json.dumps(label)} | row if is_labelled else row
        yield "{" + ",".join(f"{json.dumps(name)}:{value}" for name, value in fields.items()) + "}"
