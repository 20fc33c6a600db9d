"""Count and hash a mart inside Trino, reading only the dates that may have changed."""

from collections.abc import Collection

from weir.engines.trino.session import Trino
from weir.publish import Column, Mart, Part, Table
from weir.publish.manifest import NULL_DATE, WHOLE
from weir.publish.survey import Seen, in_parts, partition_column, require_columns
from weir.state.files import digest
from weir.text.names import identifier, literal

NESTED = ("array", "map", "row")


def survey(trino: Trino, mart: Mart, before: Table | None, seen: Seen) -> Table:
    require_columns(mart)
    columns, _ = trino.query(f"select {', '.join(map(identifier, mart.columns))} from {mart.relation} limit 0")
    date = partition_column(mart, columns)
    parts, where = {}, "true"
    if date and before and (before.columns, before.partition_by) == (columns, date) and mart.stamps:
        rows_on = dict(map(tuple, trino.rows(f"select {part_key(date)}, count(*) from {mart.relation} group by 1")))
        parts = {
            key: part
            for key, part in before.parts.items()
            if seen.get(key) == [mart.stamps.get(key), part.hash] and rows_on.get(key) == part.rows
        }
        where = in_parts(date, rows_on.keys() - parts.keys())
    query = f"select {part_key(date)}, count(*), {_checksum(columns)} from {mart.relation} where {where} group by 1"
    parts |= {key: Part(rows, digest([key, rows, checksum])) for key, rows, checksum in trino.rows(query)}
    parts = dict(sorted(parts.items())) or {WHOLE: Part(0, digest(None))}
    whole = digest([columns, [part.hash for part in parts.values()]])
    return Table(mart.name, columns, date, sum(part.rows for part in parts.values()), whole, parts)


def part_key(date: str | None) -> str:
    return f"coalesce(cast({identifier(date)} as varchar), {literal(NULL_DATE)})" if date else literal(WHOLE)


def _checksum(columns: Collection[Column]) -> str:
    """`checksum` adds up its rows' hashes, and that of a plain row would not notice two rows swapping a value."""
    return f"to_hex(checksum(md5(to_utf8(json_format(cast(array[{', '.join(map(_text, columns))}] as json))))))"


def _text(column: Column) -> str:
    name = identifier(column.name)
    if column.type.startswith(NESTED):
        return f"to_hex(to_utf8(json_format(cast({name} as json))))"
    return f"to_hex({name})" if column.type == "varbinary" else f"cast({name} as varchar)"
