"""Read from PostgreSQL with COPY, so that each value is the server's own text."""

import socket
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from psycopg.sql import SQL, Composable, Identifier, Literal

from weir.contracts.pull.databases import POSTGRES, Database, Sql
from weir.errors import WeirError
from weir.ingest.pull.databases.tables import BATCH_BYTES, Column, decimal_type, url_of
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, UnavailableError

Connection = psycopg.Connection[tuple[Any, ...]]

SPELLING = {
    "DateStyle": "ISO",
    "TimeZone": "UTC",
    "IntervalStyle": "iso_8601",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    # So that a table that has not changed gives the same file.
    "synchronize_seqscans": "off",
}
DATA_TYPES = {
    **{"int2": "integer", "int4": "integer", "int8": "bigint", "float4": "double", "float8": "double"},
    **{"bool": "boolean", "date": "date", "time": "time", "timestamp": "timestamp", "timestamptz": "timestamp"},
}
PRIMARY_KEY = """
    select attname from pg_index
    inner join pg_attribute on attrelid = indrelid and attnum = any(indkey[:indnkeyatts - 1])
    where indrelid = %s::regclass and indisprimary
    order by array_position(indkey, attnum)
"""


@contextmanager
def connected(source: Database, **options: Any) -> Iterator[Connection]:
    if not POSTGRES.match(url := url_of(source)):
        raise WeirError(f"This works on PostgreSQL only. Set {source.url_env} to a URL that starts with postgresql://")
    options |= {"connect_timeout": TIMEOUT_SECONDS, "tcp_user_timeout": TIMEOUT_SECONDS * 1000, "keepalives_idle": 10}
    options |= {"client_encoding": "UTF8", "fallback_application_name": "weir", "prepare_threshold": None}
    try:
        with (
            psycopg.connect(POSTGRES.sub("postgresql://", url, 1), autocommit=True, **options) as connection,
            _time_limit(connection, source.timeout_seconds),
        ):
            yield connection
    except psycopg.OperationalError as error:
        raise UnavailableError(str(error)) from None


@contextmanager
def _time_limit(connection: Connection, seconds: int) -> Iterator[None]:
    """The client's own, as a server that hangs keeps no time-out."""
    with socket.socket(fileno=socket.dup(connection.fileno())) as line:
        is_over = threading.Event()

        def hang_up() -> None:
            is_over.set()
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

        (timer := threading.Timer(seconds, hang_up)).start()
        try:
            yield
        except psycopg.OperationalError as error:
            if is_over.is_set() or isinstance(error, psycopg.errors.QueryCanceled):
                raise WeirError(f"It was cancelled, or took over {seconds} s. Raise timeout_seconds.") from None
            raise
        finally:
            timer.cancel()


@contextmanager
def reading(connection: Connection, source: Database, snapshot: str | None = None) -> Iterator[None]:
    """A read-only transaction. Its settings end with it, so a pooler hands them to nobody else."""
    limits = {"lock_timeout": f"{TIMEOUT_SECONDS}s", "statement_timeout": f"{source.timeout_seconds}s"}
    settings = SPELLING | limits
    with connection.transaction():
        connection.execute("set transaction isolation level repeatable read, read only")
        if snapshot:
            connection.execute(SQL("set transaction snapshot {}").format(snapshot))
        query = "select set_config(name, value, true) from unnest(%s::text[], %s::text[]) as given (name, value)"
        connection.execute(query, [list(settings), list(settings.values())])
        yield


@contextmanager
def opened(source: Sql) -> Iterator["PostgresTable"]:
    with connected(source) as connection, reading(connection, source):
        yield PostgresTable(connection, source.table, source.query)


def table_name(table: str) -> Identifier:
    return Identifier(*table.split(".", 1))


class PostgresTable:
    def __init__(self, connection: Connection, table: str | None, query: str | None = None) -> None:
        self._connection = connection
        self._name = table_name(table).as_string(connection) if table else None
        self._relation = SQL(self._name or f"(\n{(query or '').strip().rstrip(';')}\n) as pulled")
        # Asking for binary results makes the server refuse a second statement.
        found = connection.execute(SQL("select * from {} limit 0").format(self._relation), binary=True).description
        self._fields = {field.name: field for field in found or []}
        self.names = [field.name for field in found or []]

    def columns(self) -> list[Column]:
        query = "select attname from pg_attribute where attrelid = %s::regclass and attnotnull"
        required = [name for (name,) in self._connection.execute(query, [self._name])]
        return [Column(name, self._data_type(name), name in required) for name in self.names]

    def key(self) -> list[str]:
        return [name for (name,) in self._connection.execute(PRIMARY_KEY, [self._name])]

    def rows(self, cursor: str | None = None, since: str | None = None) -> Generator[pa.Table]:
        if cursor is None or since is None:
            return self._copy(self.names, SQL(""))
        return self._copy(self.names, SQL("where {0} >= {1} or {0} is null").format(Identifier(cursor), Literal(since)))

    def stamps(self, key: list[str], cursor: str) -> Generator[pa.Table]:
        return self._copy([*key, cursor], SQL("where {0} is not null order by {0}").format(Identifier(cursor)))

    def is_zoned(self, name: str) -> bool:
        """The `+00` of such a value is written as `Z`, which screening reads several times faster."""
        return self._type(name) == "timestamptz"

    def _type(self, name: str) -> str | None:
        known = psycopg.postgres.types.get(oid := self._fields[name].type_code)
        return known.name if known and known.oid == oid else None

    def _data_type(self, name: str) -> str | None:
        if self._type(name) == "numeric":
            return decimal_type(self._fields[name].precision, self._fields[name].scale)
        return DATA_TYPES.get(self._type(name) or "", "varchar")

    def _copy(self, names: list[str], clauses: Composable) -> Generator[pa.Table]:
        listed = SQL(", ").join(map(Identifier, names))
        statement = SQL("copy (select {} from {} {}) to stdout (format csv)").format(listed, self._relation, clauses)
        with self._connection.cursor().copy(statement) as copy:
            lines = bytearray(b"\n")
            for line in copy:
                lines += line
                if len(lines) > BATCH_BYTES:
                    yield self._parsed(names, lines)
                    lines = bytearray(b"\n")
            yield self._parsed(names, lines)

    def _parsed(self, names: list[str], lines: bytearray) -> pa.Table:
        """They open with an empty line, since Arrow would drop a byte order mark at the very start."""
        batch = pyarrow.csv.read_csv(
            pa.py_buffer(lines),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, block_size=len(lines) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        columns = zip(names, batch.columns, strict=True)
        spelled = [pc.replace_substring(each, "+00", "Z") if self.is_zoned(name) else each for name, each in columns]
        return pa.table(spelled, names=names)
