"""The few things that Python asks of whatever runs the models. By default that is the warehouse file itself."""

from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.dbt.project import find_target
from weir.publish.files.store import FileStore
from weir.publish.store import Store
from weir.state.home import Home


@dataclass(frozen=True)
class Engine:
    connection: Connection
    """To the warehouse file, which has the logs on any engine."""
    store: Store

    def records(self, query: str) -> list[dict[str, Any]]:
        columns, rows = self.store.query(query)
        return [{column.name: value for column, value in zip(columns, row, strict=True)} for row in rows]

    def first_records(self, query: str, limit: int) -> list[dict[str, Any]]:
        columns, _ = self.store.query(f"select * from ({query}\n) limit 0")
        positions = ", ".join(str(position + 1) for position in range(len(columns)))
        return self.records(f"select * from ({query}\n) order by {positions} limit {limit}")


def store_of(home: Home, connection: Connection | None = None) -> Store:
    if not home.on_trino:
        return FileStore(home.published, connection)
    from weir.engines.trino.session import connect
    from weir.engines.trino.store import TrinoStore

    return TrinoStore(home.published, connect(find_target()))
