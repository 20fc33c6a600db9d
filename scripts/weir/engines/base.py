"""The few things that Python asks of whatever runs the models. By default that is the warehouse file itself."""

from pathlib import Path
from typing import Any

import duckdb

from weir import publish
from weir.dbt.project import find_target
from weir.errors import WeirError
from weir.publish.purge import Marks
from weir.state import warehouse
from weir.state.home import Home


class QueryError(WeirError):
    """Another engine was reached, and failed the query. DuckDB raises its own errors."""


class Engine:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def records(self, query: str) -> list[dict[str, Any]]:
        return warehouse.records(self.connection, query)

    def first_records(self, query: str, limit: int) -> list[dict[str, Any]]:
        return self.records(f"select * from ({query}\n) order by all limit {limit}")

    def publish(
        self, published: Path, marts: list[publish.Mart], provenance: dict[str, object], marks: Marks
    ) -> publish.Outcome:
        return publish.publish(self.connection, published, marts, provenance, marks=marks)


def engine_of(home: Home, connection: duckdb.DuckDBPyConnection) -> Engine:
    if not home.on_trino:
        return Engine(connection)
    from weir.engines.trino.engine import TrinoEngine
    from weir.engines.trino.session import connect

    return TrinoEngine(connection, connect(find_target()))
