"""JSON Lines: a record on each line, or records at the path in `records`. Any other line is malformed."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from weir.ingest.readers import events, json_records, json_rows, limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.decoding import decoded
from weir.ingest.readers.json_cursor import Cursor
from weir.ingest.readers.json_path import Walk
from weir.ingest.readers.records import Record, batched

# Not str.splitlines, which also splits at characters that a JSON string may hold.
LINE_END = re.compile(r"\r\n?|\n")
ARRAY = re.compile(r"\s*\[\s*[{[]")


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    if settings.has_events:
        return events.read(stream, settings)
    pieces = decoded(stream, settings.encoding)
    top = next(pieces, "")
    if ARRAY.match(top):
        raise UnreadableError("Line 1: the file is a JSON array, not one object a line. Set `format: json`.")
    lines = (line for line in _lines(chain([top], pieces)) if line.strip())
    return batched(_nested(lines, settings) if settings.records else json_rows.records(lines, settings))


def _nested(lines: Iterable[str], settings: Settings) -> Iterator[Record]:
    walk, has_objects = Walk(settings), False
    for line in lines:
        if isinstance(json_records.value_of(line), dict):
            has_objects = True
            yield from walk.document(Cursor(iter([line])))
        else:
            yield line
    if has_objects and not walk.has_arrived:
        raise UnreadableError(f"No line has anything at `records: {settings.records}`. Correct it, or leave it out.")


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    rest, number = "", 1
    for piece in pieces:
        *lines, rest = LINE_END.split(rest + piece)
        yield from lines
        number += len(lines)
        limits.check_record(len(rest), f"Line {number}")
    yield rest
