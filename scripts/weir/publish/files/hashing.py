"""Content hashes that depend on a table's schema and rows, and on nothing else.

A hash is the MD5 of the schema plus the MD5 of every row's canonical text, as little-endian numbers
modulo 2**128. A sum ignores order, counts repeats, and adds up from partitions to their table. DuckDB's
own `hash()` is faster but changes between versions. These hashes detect change; they do not resist forgery.
"""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from weir.publish.manifest import WHOLE, Column, Part
from weir.text.names import identifier, literal

# The text of these types is never empty and holds no comma, so it needs no length in front.
_PLAIN = ("INTEGER", "BIGINT", "SMALLINT", "TINYINT", "DOUBLE", "FLOAT", "BOOLEAN", "DATE", "TIMESTAMP")


def content_hash(connection: DuckDBPyConnection, relation: str, columns: list[str] | None = None) -> str:
    """Hash a table, a view or a bracketed query as a manifest does: all its columns, or those named."""
    selection = "*" if columns is None else ", ".join(map(identifier, columns))
    schema = describe(connection.sql(f"select {selection} from {relation}"))
    with in_utc(connection):
        return combine(schema, hash_parts(connection, relation, schema, literal(WHOLE)).values())


def describe(query: DuckDBPyRelation) -> list[Column]:
    return [Column(name, str(type_)) for name, type_ in zip(query.columns, query.types, strict=True)]


def hash_parts(connection: DuckDBPyConnection, relation: str, columns: list[Column], key: str) -> dict[str, Part]:
    text = ", ',', ".join(map(_canonical, columns))
    sums = connection.execute(f"""
        select key, count(*), sum((digest >> 64)::ubigint), sum((digest & {2**64 - 1}::uhugeint)::ubigint)
        from (select {key} as key, md5_number(concat({text})) as digest from {relation})
        group by key
    """).fetchall()
    base = _schema_digest(columns)
    return {key: Part(rows, _hex(base + (high << 64) + low)) for key, rows, high, low in sums}


def combine(columns: list[Column], parts: Collection[Part]) -> str:
    base = _schema_digest(columns)
    return _hex(base + sum(int(part.hash, 16) - base for part in parts))


@contextmanager
def in_utc(connection: DuckDBPyConnection) -> Iterator[None]:
    """Keep the session's time zone out of the text of timestamps."""
    [(zone,)] = connection.execute("select current_setting('TimeZone')").fetchall()
    connection.execute("set TimeZone = 'UTC'")
    try:
        yield
    finally:
        connection.execute(f"set TimeZone = {literal(zone)}")


def _canonical(column: Column) -> str:
    """Arguments to `concat`, which skips nulls: a null is the only value that leaves no text."""
    name = identifier(column.name)
    if column.type in _PLAIN or (column.type.startswith("DECIMAL") and column.type.endswith(")")):
        return name
    if column.type == "TIMESTAMP WITH TIME ZONE":
        # The detour spares a calendar look-up for each row.
        return f"make_timestamp(epoch_us({name})), case when isinf({name}) then {name}::varchar end"
    return f"strlen({name}::varchar), ':', {name}::varchar"


def _schema_digest(columns: list[Column]) -> int:
    digest = hashlib.md5(json.dumps(columns).encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest, "little")


def _hex(number: int) -> str:
    return f"{number % 2**128:032x}"
