"""A last row of totals would double every sum. Where it adds up, it becomes the file's control total."""

import re
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir import warehouse
from weir.landing.raw import OWN_COLUMNS
from weir.names import identifier
from weir.propose.macros import Macros

MARKER = re.compile(r"((grand )?totals?|sum|summe|gesamt|totaal|totale):?", re.IGNORECASE)
LAST = "(_delivery_id, _record_number) in (select _delivery_id, max(_record_number) from landed group by 1)"


def last_rows(connection: Connection) -> list[list[tuple[str, str]]]:
    """The header and text of each filled cell, in each file's last record."""
    rows = warehouse.records(connection, f"select * from landed where {LAST}")
    cells = ([(name, (text or "").strip()) for name, text in row.items() if name not in OWN_COLUMNS] for row in rows)
    return [[(name, text) for name, text in row if text] for row in cells]


def count_total_rows(connection: Connection) -> int:
    return sum(bool(row and MARKER.fullmatch(row[0][1])) for row in last_rows(connection))


def find_control(connection: Connection, weir: Macros) -> dict[str, Any] | None:
    """A trailer that every file has, and whose first figure is the sum of its column, named by its header."""
    found = {(row[0][1], row[1][0]) if len(row) > 1 else ("", "") for row in last_rows(connection)}
    marker, header = found.pop() if len(found) == 1 else ("", "")
    if not MARKER.fullmatch(marker):
        return None
    text = weir.clean_text(identifier(header), "bigint", {})
    for mark in ".,":
        figure = weir.read_value(f"({text})", "decimal(28, 9)", {"decimal": mark})
        balances = f"""
            select count(figure) > 1 and sum(if(is_last, -figure, figure)) = 0 as is_balanced
            from (select _delivery_id, {figure} as figure, {LAST} as is_last from landed)
            group by _delivery_id
        """
        if warehouse.value(connection, f"select bool_and(is_balanced) from ({balances})"):
            return {"trailer": marker, "fields": ["total"], "total_of": header}
    return None
