"""JSON Lines in which each line stands alone: whatever it holds, it is one record, and the header is the contract's."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import IO

from weir.ingest.readers import json_records, limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.records import Fields, Record, batched, flatten
from weir.text.names import fold, told_apart

OTHERS = "weir_other_fields"
"""The column for the fields that the contract does not know, as a JSON object, so that they add no column to raw."""
LONGEST = limits.RECORD_LENGTH // 8
"""In characters, of an event's names or its values once they are spelled out."""


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    known = {fold(name): name for name in reversed(settings.columns)}
    folded = lru_cache(limits.COLUMNS)(lambda name: fold(told_apart(name, known)))
    records = (_record(line.rstrip(b"\r\n"), known, folded, settings.decimal) for line in stream if line.strip())
    return batched(records, [*reversed(known.values()), OTHERS])


def _record(line: bytes, known: dict[str, str], folded: Callable[[str], str], mark: str) -> Record:
    try:
        event = json_records.value_of(line.decode())
        if isinstance(event, dict) and (len(line) < 1_000 or _length_of_names(event, 0) <= LONGEST):
            return _fields(flatten(event, mark), known, folded)
    except (ValueError, ArithmeticError, UnreadableError):
        pass
    return line.decode(errors="backslashreplace")[:LONGEST]


def _fields(given: Fields, known: dict[str, str], folded: Callable[[str], str]) -> Fields:
    """A field that is null is as good as absent."""
    values: dict[str, str] = {}
    for name, value in given.items():
        if value is not None and values.setdefault(folded(name), value) != value:
            raise ValueError("one name has two values")
    if sum(map(len, values.values())) > LONGEST:
        raise ValueError("too long")
    fields: Fields = {name: values.pop(key, None) for key, name in known.items()}
    if not values:
        return fields
    others = {name: value for name, value in given.items() if value is not None and folded(name) in values}
    return fields | {OTHERS: json.dumps(others, ensure_ascii=False)}


def _length_of_names(members: dict[str, object], prefix: int) -> int:
    """Each name repeats those of all its parents."""
    return sum(
        prefix + len(name) + (_length_of_names(value, prefix + len(name) + 1) if isinstance(value, dict) else 0)
        for name, value in members.items()
    )
