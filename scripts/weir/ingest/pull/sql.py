"""A database's table or query, whole or by a cursor."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from weir.contracts.pull.databases import Sql
from weir.contracts.strict import Record
from weir.errors import WeirError
from weir.ingest.pull.databases import cursor, tables
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import Outlet


def pull(source: Sql, outlet: Outlet) -> None:
    with _opened(source) as table:
        if source.cursor:
            cursor.pull(table, source.cursor, outlet)
        else:
            with closing(table.rows()) as batches:
                tables.write(outlet.draft(".parquet"), batches)
            outlet.commit({})


def reset(source: Sql, outlet: Outlet) -> None:
    cursor.forget(outlet)


def describe(source: Sql) -> Described:
    with _opened(source) as table:
        settings: Record = {"key": key} if (key := table.key()) else {}
        return tables.described(table.columns(), settings | {"extract": "incremental" if source.cursor else "full"})


@contextmanager
def _opened(source: Sql) -> Iterator[tables.Table]:
    """Each client is an extra, so only the one that is needed is imported."""
    if source.extra() == "postgres":
        from weir.ingest.pull.databases import postgres

        opening: AbstractContextManager[tables.Table] = postgres.opened(source)
    else:
        from weir.ingest.pull.databases import alchemy

        opening = alchemy.opened(source)
    with opening as table:
        if twice := next((name for name in table.names if table.names.count(name) > 1), None):
            raise WeirError(f"The query has two columns named '{twice}'. Rename one with AS.")
        yield table
