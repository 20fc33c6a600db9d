"""JSON: an array of objects or of arrays, at the top or at the path in `records`."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from weir.ingest.readers import json_columns, jsonl
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.decoding import decoded
from weir.ingest.readers.json_cursor import Cursor
from weir.ingest.readers.json_path import Walk
from weir.ingest.readers.json_records import value_of
from weir.ingest.readers.records import Record, batched, refuse_envelope


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    pieces = decoded(stream, settings.encoding)
    top = next(pieces, "")
    if not settings.records and _is_json_lines(top):
        stream.seek(0)
        return jsonl.read(stream, settings)
    return batched(_records(Cursor(chain([top], pieces)), settings))


def _is_json_lines(top: str) -> bool:
    """Whether the first of several lines is a record, or it is broken and the next ones are objects."""
    lines = [line for line in jsonl.LINE_END.split(top, maxsplit=20)[:20] if line.strip()][:3]
    if len(lines) < 2 or jsonl.ARRAY.match(top):
        return False
    first, *others = map(value_of, lines)
    is_row = isinstance(first, list) and bool(first)
    return is_row or isinstance(first, dict) or all(isinstance(other, dict) for other in others)


def _records(cursor: Cursor, settings: Settings) -> Iterator[Record]:
    opening = cursor.peek()
    if opening not in ("[", "{"):
        raise UnreadableError(
            "Line 1: the file is empty, or opens with no JSON array or object. "
            "Ask for it again, or check `format:` and `encoding:`."
        )
    records = _documents(cursor, settings)
    first = list(islice(records, 2))
    if opening == "{" and not settings.records and len(first) == 1 and isinstance(first[0], dict):
        refuse_envelope(first[0], settings)
        json_columns.refuse_wrapped(first[0], settings)
    return chain(first, records)


def _documents(cursor: Cursor, settings: Settings) -> Iterator[Record]:
    """One document, or several that follow each other, like the pages of an API. Each must have the path."""
    count = 0
    while cursor.peek():
        walk = Walk(settings)
        for record in walk.document(cursor):
            count += 1
            yield record
        if settings.records and not walk.has_arrived:
            raise walk.nothing_there()
        if not cursor.peek() and (shortfall := walk.envelope.shortfall(count)):
            raise UnreadableError(
                f"{shortfall}, so it is not a full extract. Ask for the whole, or for every page under a name "
                "with its number, and put {part} in `files`."
            )
