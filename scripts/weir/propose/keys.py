"""Suggest a key, and say what a given one would do to the rows."""

from duckdb import DuckDBPyConnection as Connection

from weir import warehouse


def is_unique_in_each_file(connection: Connection, text: str) -> bool:
    query = f"select count(*) from (select 1 from landed group by _delivery_id, {text} having count(*) > 1)"
    return not warehouse.value(connection, query)


def consequences(connection: Connection, key: list[str]) -> list[str]:
    """`key` is SQL for the value of each key column."""
    is_whole = " and ".join(f"{value} is not null" for value in key)
    groups = f"select count(*) as rows, {is_whole} as is_whole from landed group by {', '.join(key)}"
    totals = f"select sum(rows) filter (not is_whole), sum(rows - 1) filter (is_whole) from ({groups})"
    keyless, replaced = connection.execute(totals).fetchall()[0]
    notes = [f"Rows with no key, which will be quarantined: {keyless:,}."] if keyless else []
    return notes + ([f"Rows that a later one with the same key will replace: {replaced:,}."] if replaced else [])
