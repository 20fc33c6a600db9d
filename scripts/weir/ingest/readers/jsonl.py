"""JSON Lines: one object a line. A line that is anything else is a malformed record."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain
from typing import IO, Any

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.decoding import decoded
from weir.ingest.readers.records import Record, RepeatedNameError, batched, flatten

# Not str.splitlines, which also splits at characters that a JSON string may hold.
LINE_END = re.compile(r"\r\n?|\n")
ARRAY = re.compile(r"\s*\[\s*\{")

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    pieces = decoded(stream, settings.encoding)
    top = next(pieces, "")
    if ARRAY.match(top):
        raise UnreadableError("Line 1: the file is a JSON array, not one object a line. Set `format: json`.")
    return batched(parse(line, settings.decimal) for line in _lines(chain([top], pieces)) if line.strip())


def parse(source: str, mark: str) -> Record:
    """The fields of a JSON object, or its source if they cannot all be kept."""
    try:
        value = _DECODER.decode(source)
        if not isinstance(value, dict):
            return source
        if source.count("{") + source.count("[") > limits.NESTING:
            _check_nesting(value, 1)
        fields = flatten(value, mark)
        if _SURROGATE.search(source):
            json.dumps(fields, ensure_ascii=False).encode()  # Half a surrogate pair is not text.
    except RecursionError:
        raise limits.too_deep() from None
    except (ValueError, ArithmeticError):
        return source
    return fields


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and any(members[key] != value for key, value in pairs):
        raise RepeatedNameError
    return members


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=Decimal, parse_int=Decimal, parse_constant=Decimal, strict=False
)


def _check_nesting(value: object, depth: int) -> None:
    if isinstance(value, dict | list):
        limits.check_nesting(depth)
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, depth + 1)


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    rest, number = "", 1
    for piece in pieces:
        *lines, rest = LINE_END.split(rest + piece)
        yield from lines
        number += len(lines)
        limits.check_record(len(rest), f"Line {number}")
    yield rest
