"""Read rows for a person to see: personal values masked, and long ones cut."""

from collections.abc import Collection
from typing import Any

from weir.privacy.lineage import Personal

Row = dict[str, Any]
MASK = "(personal)"
LONGEST = 200


def mask(value: Any, is_personal: bool) -> Any:
    return MASK if is_personal and value is not None else value


def may_be_personal(column: str | None, hidden: Collection[str]) -> bool:
    """Of a rejected value. A malformed record has no columns, so any part of it may be personal."""
    return column.lower() in hidden if column else bool(hidden)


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
        row["value"] = shown(row["value"], hidden is None or may_be_personal(row["column_name"], hidden))
    return rows


def more(total: int, listed: int) -> str:
    return f"\n… and {total - listed:,} more. Raise --limit to list them." if total > listed else ""
