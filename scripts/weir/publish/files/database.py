"""Prepare `marts.duckdb` from a release's Parquet files, with no need of the warehouse."""

import shutil
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from weir.publish.files.parquet import scan
from weir.publish.manifest import Manifest, Table
from weir.publish.mart import in_parts
from weir.text.names import identifier, literal

DATABASE = "marts.duckdb"


def seal(file: Path, release: Manifest) -> str:
    """Text that stays the same as long as the file holds this release and nobody writes to it."""
    if not file.exists():
        return "missing"
    found = file.stat()
    return f"{release.id} {release.published_at} {found.st_ino} {found.st_size} {found.st_mtime_ns}"


def write_database(file: Path, release: Manifest, live: Path, current: Manifest | None, sealed: str) -> None:
    """Write a release to `file`, starting from a copy of the `live` database if its seal is unbroken."""
    old: dict[str, Table] = {}
    if current and seal(live, current) == sealed and _loses_no_column(current, release):
        shutil.copyfile(live, file)
        if seal(live, current) == sealed:
            old = current.tables
        else:  # A reader wrote to it meanwhile.
            file.unlink()
    settings: dict[str, str | bool | int | float | list[str]] = {
        "temp_directory": str(file.with_name("spill")),
        "autoinstall_known_extensions": False,
        # Rows only stream through. Without a limit, DuckDB would keep all that it has written in memory.
        "memory_limit": "1GB",
    }
    with duckdb.connect(config=settings) as connection:
        connection.execute(f"attach {literal(str(file))} as marts (storage_version 'v1.4.0')")
        connection.execute("begin")
        for table in release.tables.values():
            _load(connection, release, table, old.get(table.name))
        connection.execute("commit")
        # Closing would checkpoint too, but would keep quiet about a full disk.
        connection.execute("checkpoint marts")


def _loses_no_column(old: Manifest, new: Manifest) -> bool:
    """DuckDB leaves dropped data in the file, and a column may have gone because it is personal."""
    return all(
        name in new.tables and set(table.columns) <= set(new.tables[name].columns) for name, table in old.tables.items()
    )


def _load(connection: DuckDBPyConnection, release: Manifest, table: Table, old: Table | None) -> None:
    name = f"marts.main.{identifier(table.name)}"
    kept = table.shared_parts(old)
    if old is None or not kept:
        connection.execute(f"create or replace table {name} as from {scan(release.folder, table)}")
    else:
        if stale := old.parts.keys() - kept:
            connection.execute(f"delete from {name} where {in_parts(table.partition_by, stale)}")
        if fresh := sorted(table.parts.keys() - kept):
            connection.execute(f"insert into {name} from {scan(release.folder, table, fresh)}")
    connection.execute(f"comment on table {name} is {literal(f'weir release {release.id}')}")
