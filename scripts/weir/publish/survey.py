"""Work out what a mart holds now, reading only the partitions that may have changed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from weir.errors import WeirError
from weir.publish.hashing import combine, describe, hash_parts
from weir.publish.manifest import NULL_DATE, WHOLE, Column, Table
from weir.text.names import identifier, literal

Seen = dict[str, list[str]]
"""By date: a stamp, and the hash that the partition had under it."""


@dataclass(frozen=True)
class Mart:
    name: str
    relation: str
    """The quoted SQL name of a table or view."""
    columns: list[str]
    """The only ones to publish, in order."""
    partition_by: str | None = None
    """A date column among them."""
    stamps: Mapping[str, str] | None = None
    """By ISO date: text that changes whenever the partition may have. A date without one is always read."""
    personal: Collection[str] = ()
    """The columns left out as personal, which no earlier release may keep either."""
    as_json: bool = False
    """Whether a release also holds it as `<name>.json`."""


def survey(connection: DuckDBPyConnection, mart: Mart, before: Table | None, seen: Seen) -> Table:
    """Describe, count and hash a mart. `before` is its table in the current release."""
    require_columns(mart)
    columns = describe(connection, mart.relation, mart.columns)
    date = partition_column(mart, columns)
    if date is None:
        parts = hash_parts(connection, mart.relation, columns)
    else:
        parts, relation = {}, mart.relation
        if before and (before.columns, before.partition_by) == (columns, date) and mart.stamps:
            # Counting reads the date column alone. It finds the dates that are new, gone or unstamped.
            counts = connection.execute(
                f"select {part_key(date)}, count(*) from {relation} group by {identifier(date)}"
            )
            rows_on = dict(counts.fetchall())
            parts = {
                key: part
                for key, part in before.parts.items()
                if seen.get(key) == [mart.stamps.get(key), part.hash] and rows_on.get(key) == part.rows
            }
            relation = f"(from {relation} where {in_parts(date, rows_on.keys() - parts.keys())})"
        parts |= hash_parts(connection, relation, columns, part_key(date))
    whole = combine(columns, parts.values())
    parts = dict(sorted(parts.items())) or {WHOLE: whole}
    return Table(mart.name, columns, date, whole.rows, whole.hash, parts)


def remember(mart: Mart, table: Table) -> Seen:
    """Tie each stamp to a hash, so that it vouches for nothing else after a rollback or a crash."""
    stamps = mart.stamps or {}
    return {key: [stamps[key], part.hash] for key, part in table.parts.items() if key in stamps}


def part_key(date: str) -> str:
    """SQL for the key of a row's part."""
    return f"coalesce({identifier(date)}::varchar, {literal(NULL_DATE)})"


def in_parts(date: str | None, keys: Collection[str]) -> str:
    """SQL that is true for the rows of these parts, in a form that lets DuckDB skip the other row groups."""
    if date is None or WHOLE in keys:
        return "true"
    conditions = [f"{identifier(date)} is null"] if NULL_DATE in keys else []
    if dates := ", ".join(f"date {literal(key)}" for key in keys if key != NULL_DATE):
        conditions.append(f"{identifier(date)} in ({dates})")
    return " or ".join(conditions) or "false"


def require_columns(mart: Mart) -> None:
    if not mart.columns:
        raise WeirError(f"Mart '{mart.name}' has no column that may be published. Give it one.")


def partition_column(mart: Mart, columns: list[Column]) -> str | None:
    if mart.partition_by is None:
        return None
    dates = {column.name.lower(): column.name for column in columns if column.type.upper() == "DATE"}
    if mart.partition_by.lower() not in dates:
        raise WeirError(
            f"Mart '{mart.name}' is partitioned by '{mart.partition_by}', which is not a published DATE "
            f"column. Its DATE columns are: {', '.join(dates.values()) or 'none'}. Name one, or add one."
        )
    # The date lives in the folder's name, and a Parquet file needs a column of its own.
    return dates[mart.partition_by.lower()] if len(columns) > 1 else None
