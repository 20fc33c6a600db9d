"""Put each question to many columns at once. Of a small file, DuckDB spends far longer on a query than on its rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse
from weir.text.names import identifier

MOST_CELLS = 30_000
"""In a batch of several columns. A query that only one of them needs costs little at this size."""

Row = tuple[Any, ...]


class Batch:
    """Columns of `landed`, each known by its `position`. A query is run once, and its answer kept for all."""

    def __init__(self, connection: Connection, headers: list[str]) -> None:
        self.connection, self.headers = connection, headers
        self.cells = f"(select _delivery_id, {unpivoted(headers)} from landed)"
        self._answers: dict[str, dict[int, list[Row]]] = {}
        self._tables: dict[str, str] = {}

    def rows(self, query: str, position: int) -> list[Row]:
        """The query selects `position` first."""
        if query not in self._answers:
            self._answers[query] = defaultdict(list)
            for row in self.connection.execute(query).fetchall():
                self._answers[query][row[0]].append(row[1:])
        return self._answers[query][position]

    def table(self, query: str) -> str:
        if query not in self._tables:
            self._tables[query] = f"batch_{len(self._tables)}"
            self.connection.execute(f"create temporary table {self._tables[query]} as {query}")
        return self._tables[query]

    def limit(self, rows: int) -> str:
        """A clause that ends a long column's query early. Where it would cut other columns short, there is none."""
        return f"limit {rows}" if len(self.headers) == 1 else ""

    def drop_tables(self) -> None:
        for table in self._tables.values():
            self.connection.execute(f"drop table {table}")


def batches(connection: Connection, headers: list[str]) -> Iterator[Batch]:
    """Columns whose values look alike will be asked much the same. One batch is in use at a time."""
    size = max(MOST_CELLS // max(warehouse.value(connection, "select count(*) from landed"), 1), 1)
    top = f"select {unpivoted(headers)} from (from landed limit 20) as landed"
    first = dict(connection.execute(f"select position, max(original) from ({top}) group by position").fetchall())
    alike = defaultdict(list)
    for position, header in enumerate(headers):
        alike[re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", first.get(position) or ""))].append(header)
    for group in alike.values():
        for start in range(0, len(group), size):
            batch = Batch(connection, group[start : start + size])
            yield batch
            batch.drop_tables()


def unpivoted(headers: Sequence[str]) -> str:
    """A select list with a row for each of these columns of `landed`: its `position`, and its text as `original`."""
    texts = [f"landed.{identifier(header)}" for header in headers]
    if len(texts) == 1:
        return f"0 as position, {texts[0]} as original"
    return f"unnest(range({len(texts)})) as position, unnest([{', '.join(texts)}]) as original"
