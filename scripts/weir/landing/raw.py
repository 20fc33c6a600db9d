"""A feed's raw table: one text column for each header ever delivered, whether or not the contract has it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Connection

from weir.names import fold, identifier
from weir.readers import Batch

OWN_COLUMNS = {"_delivery_id": "integer", "_record_number": "bigint", "_malformed": "varchar"}


@dataclass
class Contents:
    records: int = 0
    headers: dict[str, None] = field(default_factory=dict)
    """An ordered set."""
    trailer: list[str] | None = None


def create(connection: Connection, table: str) -> None:
    columns = ", ".join(f"{name} {data_type}" for name, data_type in OWN_COLUMNS.items())
    connection.execute(f"create table if not exists {table} ({columns})")


def append(connection: Connection, table: str, delivery_id: int, batches: Iterable[Batch]) -> Contents:
    contents = Contents()
    known = {fold(name): name for name in connection.table(table).columns if name not in OWN_COLUMNS}
    numbered = (_numbered(batch, contents) for batch in batches)
    for headers, run in groupby(numbered, key=lambda batch: batch.schema.names[2:]):
        for header in headers:
            if fold(header) not in known:
                known[fold(header)] = header + "_" if header.lower() in OWN_COLUMNS else header
                connection.execute(f"alter table {table} add column {identifier(known[fold(header)])} varchar")
        contents.headers |= dict.fromkeys(headers)
        _insert(connection, table, delivery_id, [known[fold(header)] for header in headers], run)
    return contents


def _numbered(batch: Batch, contents: Contents) -> pa.RecordBatch:
    first, named = contents.records + 1, dict(_named(batch))
    contents.records += len(batch.malformed)
    contents.trailer = batch.trailer
    numbers = pa.array(np.arange(first, contents.records + 1))
    return pa.record_batch([numbers, batch.malformed, *named.values()], names=["", "", *named])


def _insert(
    connection: Connection, table: str, delivery_id: int, columns: list[str], batches: Iterator[pa.RecordBatch]
) -> None:
    """Stream the batches through one statement, so that DuckDB compresses some while others are read."""
    names = ["_record_number", "_malformed", *columns]
    schema = pa.schema(zip(names, [pa.int64(), *[pa.string()] * (len(names) - 1)], strict=True))
    errors = []

    def renamed() -> Iterator[pa.RecordBatch]:
        # An error that passed through DuckDB would lose its type.
        try:
            yield from (batch.rename_columns(names) for batch in batches)
        except Exception as error:
            errors.append(error)

    connection.register("batches", pa.RecordBatchReader.from_batches(schema, renamed()).__arrow_c_stream__())
    connection.execute(f"insert into {table} by name select {delivery_id} as _delivery_id, * from batches")
    connection.unregister("batches")
    if errors:
        raise errors[0]


def _named(batch: Batch) -> Iterator[tuple[str, pa.Array]]:
    """Name unnamed and repeated columns by their position. An unnamed column with no values is not one."""
    seen = set()
    for position, (header, values) in enumerate(zip(batch.header, batch.columns, strict=True), start=1):
        name = header.replace("\0", "").strip()
        if not name and not pc.any(pc.not_equal(pc.utf8_trim_whitespace(values), "")).as_py():
            continue
        if not fold(name) or fold(name) in seen:
            name = f"{name} (column {position})".strip()
        seen.add(fold(name))
        yield name, values
