"""One JSON value as a record, with every digit of its numbers."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from weir.ingest.readers import limits, nesting
from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.records import Record, RepeatedNameError, flatten

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def parse(source: str, settings: Settings, names: Sequence[str] | None = None) -> Record:
    """The fields of an object, or of an array with these names. Its source if they cannot all be kept."""
    value = value_of(source)
    if names and isinstance(value, list) and len(value) == len(names):
        value = dict(zip(names, value, strict=True))
        if len(value) < len(names):
            raise UnreadableError("Two columns have one name. Give each its own in `header:`.")
    if not isinstance(value, dict):
        return source
    nesting.shape(value, settings)
    try:
        return flatten(value, settings.decimal)
    except (ValueError, ArithmeticError):
        return source


def value_of(source: str) -> Any:
    """None if it is not sound JSON."""
    try:
        value = _DECODER.decode(source)
        if source.count("{") + source.count("[") > limits.NESTING:
            _check_nesting(value, 1)
        if _SURROGATE.search(source):
            json.dumps(value, ensure_ascii=False, default=str).encode()  # Half a surrogate pair is not text.
    except RecursionError:
        raise limits.too_deep() from None
    except (ValueError, ArithmeticError):
        return None
    return value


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
