"""Put a release's files together in staging: link those that exist, and write the rest."""

from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from weir.publish.disk import sync
from weir.publish.manifest import MANIFEST, Manifest, Table, write_manifest
from weir.publish.parquet import write_parts
from weir.publish.survey import Mart


def assemble(
    connection: DuckDBPyConnection, marts: list[Mart], plan: Manifest, previous: Manifest | None
) -> Manifest:
    """Fill `plan.folder` and flush it to disk. Returns the plan with the size of each file."""
    plan.folder.mkdir()
    intact = previous.intact_files() if previous else set()
    tables = {}
    for mart in marts:
        table = plan.tables[mart.name]
        old = previous.tables[mart.name].parts if previous and mart.name in previous.tables else {}
        unwritten = []
        for key, part in table.parts.items():
            file = table.file(key)
            unchanged = old.get(key) == part and file in intact
            if not (previous and unchanged and _link(previous.folder / file, plan.folder / file)):
                unwritten.append(key)
        if unwritten:
            write_parts(connection, mart.relation, table, unwritten, plan.folder)
            sync(*(plan.folder / table.file(key) for key in unwritten))
        tables[mart.name] = _with_sizes(table, plan.folder)
    release = replace(plan, tables=tables)
    write_manifest(release)
    sync(plan.folder / MANIFEST, *plan.folder.glob("**/"))
    return release


def restore(release: Manifest, replica: Manifest) -> None:
    """Put back a release's missing or altered files from a replica of it."""
    for file in [*sorted(release.files() - release.intact_files()), MANIFEST]:
        target = release.folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        (replica.folder / file).replace(target)
        sync(target.parent, target.parent.parent)


def _link(source: Path, target: Path) -> bool:
    """False where the file system has no hard links, or the file is another user's."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        return False
    return True


def _with_sizes(table: Table, folder: Path) -> Table:
    sizes = {key: (folder / table.file(key)).stat().st_size for key in table.parts}
    return replace(table, parts={key: replace(part, bytes=sizes[key]) for key, part in table.parts.items()})
