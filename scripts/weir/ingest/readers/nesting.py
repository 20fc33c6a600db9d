"""What JSON and XML share: parents hand their values down to records, and one child has the shape of several."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from weir.ingest.readers import limits
from weir.ingest.readers.base import Settings
from weir.ingest.readers.records import Fields, Record
from weir.ingest.readers.survey import Survey
from weir.ingest.readers.values import json_text

Item = TypeVar("Item")

_HELD_IN_MEMORY = 1_000


def label(names: Sequence[str]) -> str:
    """What the columns of the last of these parents open with. A name that recurs on the way down gets a number."""
    count = Counter(names)[names[-1]]
    return names[-1] if count == 1 else f"{names[-1]}_{count}"


class Parent:
    """An element or an object on the way to the records."""

    def __init__(self, names: Sequence[str], settings: Settings) -> None:
        self._label, self._survey = label(names), settings.survey
        self._wanted = [name for name in settings.parent_columns or () if name.startswith(f"{self._label}.")]
        self._values: Fields = {}
        self._is_in_doubt = False
        self.takes_values = bool(self._wanted or self._survey)
        if self._survey:
            self._survey.parents[self._label] += 1

    def add(self, name: str, value: str | None) -> None:
        column = f"{self._label}.{name}"
        if value is None:
            return
        if self._survey and (len(self._values) < limits.COLUMNS or column in self._values):
            if len(self._survey.parent_values) < limits.COLUMNS:
                self._survey.parent_values[column] = self._label
            if column in self._values:
                self._survey.repeated.add(column)
            self._values[column] = None
        elif column in self._wanted:
            self._is_in_doubt |= self._values.setdefault(column, value) != value

    def handed_down(self, records: Iterable[Record]) -> Iterator[Record]:
        """A value may stand after the records, so they wait for the parent's end."""
        if not self._wanted:
            return iter(records)
        return (record if isinstance(record, str) else self._joined(record) for record in held(records))

    def _joined(self, record: Fields) -> Record:
        """A record to which a name gives two values is malformed."""
        values = {name: self._values.get(name) for name in self._wanted}
        if self._is_in_doubt or any(record.get(name, value) != value for name, value in values.items()):
            return json_text(record)
        return values | record


def held(items: Iterable[Item]) -> Iterator[Item]:
    """Take all the items before yielding any. If they are many, they wait in a temporary file."""
    remaining = iter(items)
    first = list(islice(remaining, _HELD_IN_MEMORY))
    if len(first) < _HELD_IN_MEMORY:
        yield from first
        return
    with tempfile.TemporaryFile() as file:
        while some := list(islice(remaining, _HELD_IN_MEMORY)):
            pickle.dump(some, file)
        file.seek(0)
        yield from first
        with suppress(EOFError):
            while True:
                yield from pickle.load(file)


def shape(record: dict[str, Any], settings: Settings) -> None:
    """Put the lone children that `lists` names in a list, in place."""
    if settings.survey:
        _note(record, "", settings.survey)
    for name in settings.lists or ():
        _enlist(record, name)


def _enlist(value: object, path: str) -> None:
    if isinstance(value, list):
        for item in value:
            _enlist(item, path)
    elif isinstance(value, dict):
        for key, child in value.items():
            if key == path and child is not None and not isinstance(child, list):
                value[key] = [child]
            elif path.startswith(f"{key}."):
                _enlist(child, path[len(key) + 1 :])


def _note(members: dict[str, Any], prefix: str, survey: Survey) -> None:
    for key, child in members.items():
        if child is not None and len(survey.lists) + len(survey.singles) < limits.COLUMNS * 10:
            (survey.lists if isinstance(child, list) else survey.singles).add(prefix + key)
        for item in child if isinstance(child, list) else [child]:
            if isinstance(item, dict):
                _note(item, f"{prefix}{key}.", survey)
