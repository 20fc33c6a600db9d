"""Read from any other database, through SQLAlchemy. Its types are left out, as they would round."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from weir.contracts.pull.databases import Sql
from weir.errors import WeirError
from weir.ingest.pull.databases.tables import Column, as_batch, decimal_type, url_of
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, UnavailableError
from weir.ingest.readers.values import text

FETCHED_ROWS = 10_000
MYSQL = ("mysql", "mariadb")
LOST_CONNECTION = {1040, 1205, 2002, 2003, 2006, 2013}
"""MySQL's codes for what may pass."""
CURSORS: dict[type, Callable[[str], object]] = {
    **{kind: kind for kind in (int, Decimal, str)},
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
}
DATA_TYPES = {sa.Boolean: "boolean", sa.DateTime: "timestamp", sa.Date: "date", sa.Float: "double"}


@contextmanager
def opened(source: Sql) -> Iterator["AlchemyTable"]:
    try:
        with _engine(source).connect() as connection:
            _restrict(connection, source)
            yield AlchemyTable(connection, source)
    except sa.exc.DBAPIError as error:
        may_pass = error.connection_invalidated or any(code in LOST_CONNECTION for code in _codes(error))
        raise (UnavailableError if may_pass else WeirError)(str(error.orig)) from None


def _codes(error: sa.exc.DBAPIError) -> list[int]:
    return [code for code in getattr(error.orig, "args", ())[:1] if isinstance(code, int)]


def _engine(source: Sql) -> sa.Engine:
    try:
        url = sa.make_url(url_of(source))
    except (sa.exc.ArgumentError, ValueError):
        raise WeirError(f"{source.url_env} is not a URL such as mysql://user:password@host/shop. Correct it.") from None
    url = url.set(drivername=f"{url.drivername}+pymysql") if url.drivername in MYSQL else url
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise WeirError(f"There is no SQLite file at {url.database}. Correct {source.url_env}.")
    limits = {"connect_timeout": TIMEOUT_SECONDS, "read_timeout": source.timeout_seconds}
    options = {"pymysql": limits, "pysqlite": {"timeout": TIMEOUT_SECONDS}}.get(url.get_driver_name(), {})
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)


def _restrict(connection: sa.Connection, source: Sql) -> None:
    """On other servers, the transaction is only ever rolled back."""
    if connection.dialect.name in MYSQL:
        connection.exec_driver_sql(f"set time_zone = '+00:00', lock_wait_timeout = {TIMEOUT_SECONDS}")
        connection.exec_driver_sql("start transaction read only")
    elif connection.dialect.name == "sqlite":
        connection.exec_driver_sql("pragma query_only = on")
        deadline, driver = time.monotonic() + source.timeout_seconds, connection.connection
        driver.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)


class AlchemyTable:
    def __init__(self, connection: sa.Connection, source: Sql) -> None:
        self._connection = connection
        self._table: sa.TableClause | None = None
        self._relation: sa.FromClause
        if source.table:
            *schema, name = (sa.quoted_name(part, True) for part in source.table.split(".", 1))
            self._relation = self._table = sa.table(name, schema=next(iter(schema), None))
        else:
            query = (source.query or "").strip().rstrip(";").replace(":", r"\:")
            self._relation = sa.text(f"{query}\n").columns().subquery("pulled")
        with connection.execute(sa.select(sa.text("*")).select_from(self._relation).where(sa.false())) as result:
            self.names = list(result.keys())
        self._cursor_kinds: set[type] = set()

    def columns(self) -> list[Column]:
        if self._table is None:
            return [Column(name) for name in self.names]
        found = sa.inspect(self._connection).get_columns(self._table.name, self._table.schema)
        return [Column(each["name"], self._data_type(each["type"]), not each["nullable"]) for each in found]

    def key(self) -> list[str]:
        if self._table is None:
            return []
        found = sa.inspect(self._connection).get_pk_constraint(self._table.name, self._table.schema)
        return found["constrained_columns"]

    def rows(self, cursor: str | None = None, since: str | None = None) -> Generator[pa.Table]:
        query = self._select(self.names)
        if cursor is not None and since is not None:
            [kind] = self._cursor_kinds
            value = CURSORS[kind](since)
            floor = sa.literal(value, sa.types.NullType() if kind is Decimal else None)
            query = query.where(sa.or_(_column(cursor) >= floor, _column(cursor).is_(None)))
        for rows in self._fetch(query):
            yield _spelled(self.names, rows)

    def stamps(self, key: list[str], cursor: str) -> Generator[pa.Table]:
        query = self._select([*key, cursor]).where(_column(cursor).is_not(None)).order_by(_column(cursor))
        for rows in self._fetch(query):
            self._cursor_kinds |= {type(row[-1]) for row in rows}
            if len(self._cursor_kinds) > 1 or self._cursor_kinds - CURSORS.keys():
                found = " and ".join(sorted(kind.__name__ for kind in self._cursor_kinds))
                raise WeirError(f"The cursor '{cursor}' holds {found}. Choose a column of times or of whole numbers.")
            yield _spelled([*key, cursor], rows)

    def _select(self, names: list[str]) -> sa.Select[Any]:
        return sa.select(*map(_column, names)).select_from(self._relation)

    def _fetch(self, query: sa.Select[Any]) -> Iterator[list[Any]]:
        with self._connection.execute(query.execution_options(yield_per=FETCHED_ROWS)) as result:
            yield list(result.fetchmany(FETCHED_ROWS))
            yield from map(list, result.partitions(FETCHED_ROWS))

    def _data_type(self, kind: Any) -> str | None:
        if self._connection.dialect.name == "sqlite":  # It holds a column to no type.
            return "bigint" if isinstance(kind, sa.Integer) else "varchar" if isinstance(kind, sa.String) else None
        if isinstance(kind, sa.Integer):
            return "decimal(20, 0)" if isinstance(kind, mysql.BIGINT) and kind.unsigned else "bigint"
        plain = next((name for each, name in DATA_TYPES.items() if isinstance(kind, each)), None)
        return plain or (decimal_type(kind.precision, kind.scale) if isinstance(kind, sa.Numeric) else "varchar")


def _column(name: str) -> sa.ColumnClause[Any]:
    return sa.column(sa.quoted_name(name, True))


def _spelled(names: list[str], rows: list[Any]) -> pa.Table:
    return as_batch(names, ([_text(value) for value in column] for column in zip(*rows, strict=True)))


def _text(value: object) -> str | None:
    """Bytes are spelled as PostgreSQL spells them, so that no two have the same text."""
    return rf"\x{value.hex()}" if isinstance(value, bytes | bytearray | memoryview) else text(value)
