"""Suggest a key, and say what a given one would do to the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.propose import naming
from weir.contracts.propose.columns import Column
from weir.contracts.propose.spelling import ask
from weir.contracts.pull.source import PULLED_FILES
from weir.errors import WeirError
from weir.text.names import fold


@dataclass(frozen=True)
class LikelyKey:
    """A column that no file repeats a value of."""

    name: str
    resent: int
    """The rows whose value is also in another file: corrections, or else proof that it is no key."""


def likely_key(connection: Connection, filled: list[Column], value: Callable[[Column], str]) -> LikelyKey | None:
    """`value` gives SQL for a column's typed value."""
    filled = [column for column in filled if "from_path" not in column.settings]
    ranked = [
        *(column for column in filled if column.name == "id"),
        *(column for column in filled if naming.ID.search(column.name)),
        *(column for column in filled if naming.CODE.search(column.name)),
    ]
    for column in ranked:
        groups = f"select count(*) as rows, count(distinct _delivery_id) as files from landed group by {value(column)}"
        totals = f"select bool_and(rows = files) and count(*) > 1, sum(rows - 1) from ({groups})"
        is_unique, resent = connection.execute(totals).fetchall()[0]
        if is_unique:
            return LikelyKey(column.name, resent)
    return None


def key_columns(given: list[str], columns: list[Column]) -> list[Column]:
    known = {fold(name): column for column in columns for name in (column.name, column.landed_as)}
    names = [name for text in given for name in ([text] if fold(text) in known else text.split(","))]
    for name in names:
        if fold(name) not in known:
            raise WeirError(f"--key {name!r} is not a column. Use one of: {', '.join(c.name for c in columns)}.")
    return list({known[fold(name)].name: known[fold(name)] for name in names}.values())


def settle_order(
    connection: Connection, settings: dict[str, Any], columns: list[Column], value: Callable[[Column], str]
) -> list[str]:
    """Set `latest_by` where a name says which time orders a key's rows, and ask where one might. Gives notes."""
    if settings.get("latest_by") == "none":
        del settings["latest_by"]
        return []
    if "latest_by" in settings or settings["files"] == PULLED_FILES:  # Each pull brings the source's latest rows.
        return []
    key = [value(column) for column in columns if column.name in settings["key"]]
    groups = ", ".join(key + ["_delivery_id"] * (settings.get("extract") == "full"))
    rows = f"landed where {' and '.join(f'({part}) is not null' for part in key)}"

    def varies(column: Column) -> bool:
        query = f"select 1 from {rows} group by {groups} having min({value(column)}) < max({value(column)}) limit 1"
        is_beside_the_point = naming.BIRTH.search(column.name) or naming.EXPORTED.search(column.name)
        return not is_beside_the_point and bool(connection.execute(query).fetchall())

    times = [c for c in columns if c.is_moment and c.name not in settings["key"] and "from_path" not in c.settings]
    named = {column.name: found for column in times if (found := naming.CHANGED.fullmatch(column.name))}
    if len(certain := [name for name, found in named.items() if not found["of"]]) == 1:
        settings["latest_by"] = certain[0]
        return [f"Of the rows with one key, the one with the latest {certain[0]} counts."]
    if likely := [column.name for column in times if column.name in named or varies(column)]:
        options = " or ".join(f"--latest-by {name}" for name in likely)
        ask(
            f"{', '.join(likely)}: may say which of the rows with one key is the latest. "
            f"Add {options}, or --latest-by none if the row that comes last counts"
        )
    return []


def consequences(connection: Connection, key: list[str]) -> list[str]:
    """`key` is SQL for the value of each key column."""
    parts = [f"part_{number}" for number in range(len(key))]
    rows = f"(select {', '.join(key)} from landed) as keys ({', '.join(parts)})"
    is_whole = " and ".join(f"{part} is not null" for part in parts)
    groups = f"select count(*) as rows, {is_whole} as is_whole from {rows} group by {', '.join(parts)}"
    totals = f"select sum(rows) filter (not is_whole), sum(rows - 1) filter (is_whole) from ({groups})"
    keyless, replaced = connection.execute(totals).fetchall()[0]
    notes = [f"Rows with no key, which will be quarantined: {keyless:,}."] if keyless else []
    return notes + ([f"Rows that a later one with the same key will replace: {replaced:,}."] if replaced else [])
