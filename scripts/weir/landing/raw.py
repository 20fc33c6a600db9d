"""A feed's raw table: one text column for each header ever delivered, whether or not the contract has it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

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
    present = connection.table(table).columns
    known = {fold(name): name for name in present if name not in OWN_COLUMNS}
    for batch in batches:
        first, size = contents.records + 1, len(batch.malformed)
        columns = {"_record_number": np.arange(first, first + size), "_malformed": batch.malformed}
        for header, values in _named(batch):
            if fold(header) not in known:
                known[fold(header)] = header + "_" if header.lower() in OWN_COLUMNS else header
                connection.execute(f"alter table {table} add column {identifier(known[fold(header)])} varchar")
            columns[known[fold(header)]] = values
            contents.headers[header] = None
        connection.register("batch", pa.table(columns))
        connection.execute(f"insert into {table} by name select {delivery_id} as _delivery_id, * from batch")
        connection.unregister("batch")
        contents.records += size
        contents.trailer = batch.trailer
    return contents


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
