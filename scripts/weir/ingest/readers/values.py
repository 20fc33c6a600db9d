"""The one spelling of each typed value, so that a table reads the same in every format."""

import json
import re
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import numpy as np

from weir.ingest.readers.base import STORED

# Wider than any double. Past it, a few bytes of exponent would unfold into gigabytes of zeros.
_LARGEST_EXPONENT = 400

_ZEROS_OF_FRACTION = re.compile(r"(\.\d*?[1-9])0+\b")


def text(value: object, decimal: str = ".") -> str | None:
    match value:
        case str() | None:
            return value
        case bool():
            return "true" if value else "false"
        case Decimal() | int() | float():
            digits = _number(value)
            return digits + STORED if decimal == STORED and "." in digits else digits.replace(".", decimal)
        case datetime() if value.tzinfo:
            return _ZEROS_OF_FRACTION.sub(r"\1", value.astimezone(UTC).isoformat())
        case datetime() | time():
            return _ZEROS_OF_FRACTION.sub(r"\1", value.isoformat())
        case timedelta():
            hours, rest = divmod(abs(value), timedelta(hours=1))
            return f"{'-' * (value.days < 0)}{hours:02}{str(text((datetime.min + rest).time()))[2:]}"
        case bytes():
            return _bytes(value)
        case dict() | list() | tuple():
            return json_text(value)
    return str(value)


def single(value: float) -> float:
    """The number with the fewest digits that gives the same 32 bits."""
    return float(str(np.float32(value)))


def json_text(value: object) -> str:
    """Compact JSON whose numbers keep their digits, which `json.dumps` cannot do for a Decimal."""
    match value:
        case dict():
            return "{" + ",".join(f"{json_text(text(k))}:{json_text(v)}" for k, v in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(json_text, value)) + "]"
        case Decimal() | float() if Decimal(value).is_finite():
            return _number(value)
        case int() | None:
            return json.dumps(value)
    return json.dumps(text(value), ensure_ascii=False)


def _number(value: Decimal | int | float) -> str:
    exact = Decimal(repr(value).removesuffix(".0") if isinstance(value, float) else value)
    return format(exact, "f") if abs(exact.adjusted()) <= _LARGEST_EXPONENT else str(exact)


def _bytes(value: bytes) -> str:
    """Older writers store text as plain bytes."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return "\\x" + value.hex()
