"""A reader hands on a last row of totals as malformed. Where it adds up, it can be the file's control total."""

from collections.abc import Callable
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.propose.columns import Column
from weir.contracts.propose.sources import Source
from weir.ingest.readers.batches import TOTAL
from weir.state import warehouse


def find_control(
    connection: Connection, sources: list[Source], columns: list[Column], value: Callable[..., str]
) -> dict[str, Any] | None:
    """A trailer that every file has, and whose first figure is the sum of a column.

    `value` gives SQL for a column's typed value, or for other text read the same way.
    """
    rows = {number: source.bad_ending.split(", ") for number, source in enumerate(sources)}
    marker, *others = {row[0].strip() if len(row) > 1 else "" for row in rows.values()}
    if others or not TOTAL.fullmatch(marker):
        return None
    for column in columns:
        if column.data_type.startswith(("bigint", "decimal")):
            sums = f"select _delivery_id, sum({value(column)}) as total from landed group by 1"
            declared = "select unnest(?) as _delivery_id, unnest(?) as figure"
            query = f"""
                select count(*) from ({declared}) left join ({sums}) using (_delivery_id)
                where total = {value(column, "figure")}
            """
            if warehouse.value(connection, query, list(rows), [row[1] for row in rows.values()]) == len(rows):
                return {"trailer": marker, "fields": ["total"], "total_of": column.name}
    return None
