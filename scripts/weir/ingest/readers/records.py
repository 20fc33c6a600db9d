"""Turn nested records, each with fields of its own, into batches."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from weir.ingest.readers import header, limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.moments import OutOfRange
from weir.ingest.readers.values import json_text, text

Fields = dict[str, str | None]
Record = Fields | str
"""Values by dotted name, or the text of a malformed record."""

OWN_TEXT = "#text"
"""The key for a value that has fields too, like an XML element with attributes."""


class RepeatedNameError(ValueError):
    """A record gives one name two values."""


def flatten(record: dict[str, Any], mark: str) -> Fields:
    fields: Fields = {}
    _flatten(record, "", mark, fields)
    return fields


def _flatten(record: dict[str, Any], prefix: str, mark: str, fields: Fields) -> None:
    for key, value in record.items():
        name = prefix[:-1] if prefix and key == OWN_TEXT else prefix + key
        if isinstance(value, dict):
            if value:
                _flatten(value, name + ".", mark, fields)
                continue
            value = None
        spelled = text(value, mark)
        if fields.setdefault(name, spelled) != spelled:
            raise RepeatedNameError


def screened(fields: Fields, settings: Settings) -> Record:
    """A contract's type quarantines a time that is out of range. Before there is one, it must not decide the type."""
    if not settings.columns and any(isinstance(value, OutOfRange) for value in fields.values()):
        return json_text(fields)
    return fields


def refuse_envelope(only: Fields, settings: Settings, prefix: str = "") -> None:
    """A file's only record is more likely a wrapper if it holds a list of objects or rows, and few known names."""
    lists = [name for name, value in only.items() if value and value.startswith(("[{", "[["))]
    lists = [name for name in lists if name not in (settings.lists or ())]
    if lists and header.matches(list(only), settings.columns) < 2:
        choices = " or ".join(f"`records: {prefix}{name}`" for name in lists[:5])
        raise UnreadableError(f"The file wraps its records. Say where they are: {choices}.")


def batched(records: Iterable[Record], names: Iterable[str] = ()) -> Iterator[Batch]:
    """Yield at least one batch. The header opens with `names`, and only ever grows at its end."""
    shown = list(names)
    seen = dict.fromkeys(shown)
    pending: list[Record] = []
    size = 0
    for record in records:
        pending.append(record)
        if isinstance(record, str):
            size += len(record)
        else:
            seen |= record
            size += len(seen) + sum(map(len, filter(None, record.values())))
            limits.check_columns(len(seen))
        if size >= limits.BATCH_BYTES or len(pending) >= limits.BATCH_ROWS:
            # A name that has only been null waits, since it may yet turn out to be an object.
            batch = _batch(pending, shown, seen, waiting=set(seen))
            yield batch
            shown, pending, size = batch.header, [], 0
    parents = {name[:at] for name in seen for at, character in enumerate(name) if character == "."}
    yield _batch(pending, shown, seen, waiting=parents)


def _batch(records: list[Record], shown: list[str], seen: Iterable[str], waiting: set[str]) -> Batch:
    """The names shown so far, then the others, but for those that are waiting and have no value."""
    rows = [{} if isinstance(record, str) else record for record in records]
    columns = {}
    for name in dict.fromkeys([*shown, *seen]):
        column = pa.array([row.get(name) for row in rows], pa.string())
        if column.null_count < len(column) or name not in waiting or name in shown:
            columns[name] = column
    malformed = pa.array([record if isinstance(record, str) else None for record in records], pa.string())
    return Batch(list(columns), list(columns.values()), malformed)
