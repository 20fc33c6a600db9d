"""Find candidate keys, and columns that determine others. A sample refutes most; all the rows confirm the rest."""

from collections.abc import Sequence
from itertools import combinations, permutations

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse
from weir.text.names import identifier

SAMPLE = 20_000


class Structure:
    """Counts distinct combinations of columns in `rows`, a subquery. A null is a value like any other."""

    def __init__(self, connection: Connection, rows: str, columns: list[str]) -> None:
        self._connection, self._rows, self._columns = connection, rows, columns
        connection.execute(f"create or replace temporary table sampled as select * from {rows} limit {SAMPLE}")
        self._counts: dict[tuple[str, frozenset[str]], int] = {}

    def candidate_keys(self, complete: Sequence[str]) -> list[tuple[str, ...]]:
        """The unique columns among those with no nulls, and the unique pairs of the others."""
        singles: list[tuple[str, ...]] = [(name,) for name in complete if self._is_unique(name)]
        others = [name for name in complete if (name,) not in singles]
        return singles + [pair for pair in combinations(others, 2) if self._is_unique(*pair)]

    def dependencies(self) -> dict[str, list[str]]:
        """What each column determines. A constant, and a column whose values rarely repeat, would say nothing."""
        varied = [name for name in self._columns if self._count(self._rows, name) > 1]
        found: dict[str, list[str]] = {}
        for cause, effect in permutations(varied, 2):
            repeats = 2 * self._count(self._rows, cause) <= self._count(self._rows)
            if repeats and all(self._count(t, cause) == self._count(t, cause, effect) for t in self._tables):
                found.setdefault(cause, []).append(effect)
        return found

    @property
    def _tables(self) -> tuple[str, str]:
        return "sampled", self._rows

    def _is_unique(self, *columns: str) -> bool:
        return all(self._count(table, *columns) == self._count(table) for table in self._tables)

    def _count(self, table: str, *columns: str) -> int:
        """With no columns, the number of rows."""
        key = (table, frozenset(columns))
        if key not in self._counts:
            selected = f"distinct {', '.join(map(identifier, columns))}" if columns else "1"
            query = f"select count(*) from (select {selected} from {table})"
            self._counts[key] = warehouse.value(self._connection, query)
        return self._counts[key]
