"""Read what a sender declares about a file. The `control_findings` macro compares it with the file."""

import re
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse
from weir.text.names import fold

FIELDS = {fold(name): name for name in ("records", "first_key", "last_key", "total")}
LARGEST_SIDECAR = 65_536


def read_sidecar(file: Path) -> dict[str, str]:
    """Read `name: value` or `name=value` lines. Whatever is not understood counts as not declared."""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = re.findall(r"^([^:=\n]+)[:=](.*)$", stream.read(LARGEST_SIDECAR), re.MULTILINE)
    return {FIELDS[fold(name)]: text.strip() for name, text in lines if fold(name) in FIELDS}


def store(connection: Connection, delivery_id: int, declared: dict[str, str]) -> None:
    connection.execute("delete from raw._controls where delivery_id = ?", [delivery_id])
    warehouse.insert(connection, "raw._controls", [(delivery_id, *pair) for pair in declared.items()])
