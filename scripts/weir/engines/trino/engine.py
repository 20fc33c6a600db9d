"""The engine whose tables are in Trino."""

from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.engines.base import Engine
from weir.engines.trino import releases
from weir.engines.trino.session import Trino
from weir.publish import Mart, Outcome
from weir.publish.purge import Marks


class TrinoEngine(Engine):
    def __init__(self, connection: Connection, trino: Trino) -> None:
        super().__init__(connection)
        self.trino = trino

    def records(self, query: str) -> list[dict[str, Any]]:
        columns, rows = self.trino.query(query)
        return [{column.name: value for column, value in zip(columns, row, strict=True)} for row in rows]

    def first_records(self, query: str, limit: int) -> list[dict[str, Any]]:
        columns, _ = self.trino.query(f"select * from ({query}\n) limit 0")
        positions = ", ".join(str(position + 1) for position in range(len(columns)))
        return self.records(f"select * from ({query}\n) order by {positions} limit {limit}")

    def publish(self, published: Path, marts: list[Mart], provenance: dict[str, object], marks: Marks) -> Outcome:
        return releases.publish(self.trino, published, marts, provenance, marks)
