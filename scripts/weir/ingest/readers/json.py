"""JSON: an array of objects, at the top or at the path in `records`."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from weir.ingest.readers import jsonl
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.decoding import decoded
from weir.ingest.readers.json_cursor import Cursor
from weir.ingest.readers.records import Record, batched, refuse_envelope


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    pieces = decoded(stream, settings.encoding)
    top = next(pieces, "")
    if not settings.records and _is_json_lines(top):
        stream.seek(0)
        return jsonl.read(stream, settings)
    return batched(_records(Cursor(chain([top], pieces)), settings))


def _is_json_lines(top: str) -> bool:
    """Whether the first of several lines is an object, or it is broken and the next ones are."""
    lines = [line for line in jsonl.LINE_END.split(top, maxsplit=20)[:20] if line.strip()][:3]
    if len(lines) < 2 or jsonl.ARRAY.match(top):
        return False
    first, *others = (isinstance(jsonl.parse(line, "."), dict) for line in lines)
    return first or all(others)


def _records(cursor: Cursor, settings: Settings) -> Iterator[Record]:
    opening = cursor.peek()
    if opening not in ("[", "{"):
        raise UnreadableError(
            "Line 1: the file is empty, or opens with no JSON array or object. "
            "Ask for it again, or check `format:` and `encoding:`."
        )
    records = (jsonl.parse(source, settings.decimal) for source in _sources(cursor, settings.records))
    first = list(islice(records, 2))
    if opening == "{" and not settings.records and len(first) == 1 and isinstance(first[0], dict):
        refuse_envelope(first[0], settings.columns)
    return chain(first, records)


def _sources(cursor: Cursor, path: str | None) -> Iterator[str]:
    """The source of each record, in one document or in several that follow each other."""
    while cursor.peek():
        yield from _descend(cursor, path or "", path)


def _descend(cursor: Cursor, rest: str, path: str | None) -> Iterator[str]:
    if not rest:
        if cursor.peek() == "[":
            yield from cursor.elements()
        elif (source := cursor.value()) != "null":
            yield source
        return
    found = False
    for key in cursor.keys() if cursor.peek() == "{" else ():
        if f"{rest}.".startswith(f"{key}."):
            found = True
            yield from _descend(cursor, rest[len(key) + 1 :], path)
        elif cursor.peek() == "[":
            deque(cursor.elements(), maxlen=0)
        else:
            cursor.value()
    if not found:
        raise UnreadableError(f"Nothing is at `records: {path}`. Set it to the dotted path of the array.")
