"""Rows for a person to see: personal values masked, rejected ones cut down to a shape, and long ones cut."""

from collections.abc import Collection
from typing import Any

from weir.privacy.lineage import Personal

Row = dict[str, Any]
MASK = "(personal)"
LONGEST = 200
LONGEST_SHAPE = 30


def mask(value: Any, is_personal: bool) -> Any:
    return MASK if is_personal and value is not None else value


def shape(text: str) -> str:
    """`(shape aaa@aaaaaaa.aaa)`: a letter is `a`, a digit is `9`, and any other sign beyond ASCII is `?`."""
    signs = ("a" if c.isalpha() else "9" if c.isnumeric() else c if c.isascii() else "?" for c in text[:LONGEST_SHAPE])
    return f"(shape {''.join(signs)}" + (f"…, {len(text):,} characters)" if text[LONGEST_SHAPE:] else ")")


def rejected(value: str | None, column: str | None, hidden: Collection[str]) -> str | None:
    """In a feed with `hidden` columns, a value may be rejected because it is one of theirs, in the wrong cell.

    Their own values, and a malformed record, which has no columns, do not even show a shape.
    """
    if not value or not hidden:
        return value
    return MASK if not column or column.lower() in hidden else shape(value)


def shown(value: Any, is_personal: bool = False) -> Any:
    value = mask(value, is_personal and value != "")
    return f"{value[:LONGEST]}… ({len(value):,} characters)" if isinstance(value, str) and value[LONGEST:] else value


def masked(rows: list[Row], personal: Collection[str]) -> list[Row]:
    return [{name: shown(value, name.lower() in personal) for name, value in row.items()} for row in rows]


def rejected_rows(personal: Personal, rows: list[Row]) -> list[Row]:
    """Mask rows of audit.quarantine."""
    for row in rows:
        row.pop("record", None)
        hidden = personal.of_feed(row["feed"])
        row["value"] = shown(rejected(row["value"], row["column_name"], hidden or ()), hidden is None)
    return rows


def more(total: int, listed: int) -> str:
    return f"\n… and {total - listed:,} more. Raise --limit to list them." if total > listed else ""
