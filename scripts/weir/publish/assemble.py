"""Put a release's files together in staging: link those that exist, and write the rest."""

from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from weir.publish.manifest import MANIFEST, Manifest, Part, Table, write_manifest
from weir.publish.parquet import write_parts
from weir.publish.survey import Mart
from weir.state.files import checksum, sync
from weir.text.names import identifier


def assemble(connection: DuckDBPyConnection, marts: list[Mart], plan: Manifest, previous: Manifest | None) -> Manifest:
    """Fill `plan.folder` and flush it to disk. Returns the plan with each file's size and checksum."""
    plan.folder.mkdir()
    damaged = previous.damaged_files() if previous else set()
    tables = {}
    for mart in marts:
        table = plan.tables[mart.name]
        parts = _link_parts(table, plan.folder, previous, damaged) if previous else {}
        if unwritten := table.parts.keys() - parts.keys():
            write_parts(connection, mart.relation, table, unwritten, plan.folder)
            parts |= {key: _finish(table.parts[key], plan.folder / table.file(key)) for key in unwritten}
        if mart.as_json:
            _write_json(connection, mart, plan.folder / f"{mart.name}.json")
        tables[mart.name] = replace(table, parts=dict(sorted(parts.items())))
    release = replace(plan, tables=tables)
    write_manifest(release)
    sync(plan.folder / MANIFEST, *plan.folder.glob("**/"))
    return release


def restore(release: Manifest, replica: Manifest) -> None:
    """Put back a release's missing or altered files from a replica of it."""
    for file in [*release.damaged_files(), MANIFEST]:
        target = release.folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        (replica.folder / file).replace(target)
        sync(target.parent, target.parent.parent)


def _link_parts(table: Table, folder: Path, previous: Manifest, damaged: set[str]) -> dict[str, Part]:
    linked = {}
    for key, part in table.shared_parts(previous.tables.get(table.name)).items():
        if (file := table.file(key)) in damaged:
            continue
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        try:
            (folder / file).hardlink_to(previous.folder / file)
        except OSError:  # The file system has no hard links, or the file is another user's.
            continue
        linked[key] = part
    return linked


def _write_json(connection: DuckDBPyConnection, mart: Mart, file: Path) -> None:
    rows = f"select {', '.join(map(identifier, mart.columns))} from {mart.relation} order by all"
    connection.execute(f"copy ({rows}) to ? (format json, array true)", [str(file)])
    sync(file)


def _finish(part: Part, file: Path) -> Part:
    sync(file)
    return replace(part, bytes=file.stat().st_size, sha256=checksum(file))
