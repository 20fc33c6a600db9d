"""Write a table's Parquet files, one per part, and read them back with their exact types."""

import glob
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from weir.publish.manifest import DATA, NULL_DATE, WHOLE, Table
from weir.publish.mart import in_parts, part_key
from weir.text.names import identifier, literal

ROWS_PER_PASS = 1_000_000
"""DuckDB holds all the rows of a partitioned write in memory, if its limit lets it."""

_FORMAT = "format parquet, compression zstd"

# DuckDB would write 128-bit integers as doubles, cut intervals to milliseconds and drop offsets.
_STAND_INS = {
    "hugeint": "DECIMAL(38,0)",
    "uhugeint": "DECIMAL(38,0)",
    "interval": "VARCHAR",
    "time with time zone": "VARCHAR",
}


def write_parts(
    connection: DuckDBPyConnection, relation: str, table: Table, keys: Collection[str], release: Path
) -> None:
    """Write these parts of a table into a release's folder, many to a pass over the relation."""
    date = None if WHOLE in keys else table.partition_by
    selection = ", ".join(
        f"{identifier(name)}::{_stored_as(duckdb.sqltype(type_))} as {identifier(name)}"
        for name, type_ in table.columns
        if name != date
    )
    if date is None:
        _copy(connection, f"select {selection} from {relation}", release / table.file(WHOLE))
        return

    key, scratch = _spare_name(table), release / ".parts"
    for batch in _batches(table, keys):
        rows = f"(from {relation} where {in_parts(date, batch)})"
        if len(batch) == 1:
            _copy(connection, f"select {selection} from {rows}", release / table.file(*batch))
            continue
        query = f"select {selection}, {part_key(date)} as {key} from {rows}"
        connection.execute(f"copy ({query}) to {literal(str(scratch))} ({_FORMAT}, partition_by ({key}))")
        for folder in list(scratch.iterdir()):
            file = release / table.file(unquote(folder.name.partition("=")[2]))
            _join(connection, list(folder.iterdir()), file)
        shutil.rmtree(scratch)


def scan(release: Path, table: Table, keys: Collection[str] | None = None) -> str:
    """A bracketed query for a published table, or parts of it, with the mart's column order and types."""
    files = [release.absolute() / table.file(key) for key in (table.parts if keys is None else keys)]
    path = _spare_name(table)
    values = {column.name: identifier(column.name) for column in table.columns}
    if table.partition_by and WHOLE not in table.parts:
        # Hive partitioning would also take columns from any `x=y` folder above the release.
        key = f"url_decode(regexp_extract({path}, '=([^=]*)/{DATA}$', 1))"
        values[table.partition_by] = f"nullif({key}, {literal(NULL_DATE)})"
    selection = ", ".join(f"{values[name]}::{type_} as {identifier(name)}" for name, type_ in table.columns)
    options = f"hive_partitioning = false, filename = {literal(path)}"
    return f"(select {selection} from read_parquet({_paths(files)}, {options}))"


def _batches(table: Table, keys: Collection[str]) -> Iterator[list[str]]:
    """Runs of neighbouring dates, so that each pass skips the row groups of the others."""
    batch: list[str] = []
    rows = 0
    for key in sorted(keys):
        if batch and rows + table.parts[key].rows > ROWS_PER_PASS:
            yield batch
            batch, rows = [], 0
        batch.append(key)
        rows += table.parts[key].rows
    yield batch


def _join(connection: DuckDBPyConnection, pieces: list[Path], file: Path) -> None:
    """DuckDB starts another file when it returns to a partition that it had to close."""
    if len(pieces) == 1:
        file.parent.mkdir(parents=True, exist_ok=True)
        pieces[0].rename(file)
    else:
        _copy(connection, f"from read_parquet({_paths(pieces)}, hive_partitioning = false)", file)


def _copy(connection: DuckDBPyConnection, query: str, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    connection.execute(f"copy ({query}) to {literal(str(file))} ({_FORMAT})")


def _stored_as(type_: DuckDBPyType) -> str:
    """The nearest type that Parquet holds without loss."""
    if type_.id not in ("list", "array", "map", "struct"):
        return _STAND_INS.get(type_.id, str(type_))
    inner = {name: _stored_as(child) for name, child in type_.children if isinstance(child, DuckDBPyType)}
    if type_.id == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {child}' for name, child in inner.items())})"
    return f"MAP({inner['key']}, {inner['value']})" if type_.id == "map" else f"{inner['child']}[]"


def _paths(files: list[Path]) -> str:
    """DuckDB reads every path as a glob."""
    return f"[{', '.join(literal(glob.escape(str(file))) for file in files)}]"


def _spare_name(table: Table) -> str:
    """A name that none of the table's columns has."""
    name = "part"
    while name in {column.name.lower() for column in table.columns}:
        name += "_"
    return name
