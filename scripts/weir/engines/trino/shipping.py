"""Move landed rows from the local warehouse to Parquet, and show Trino those files and the logs that Python keeps.

Each is a Hive table behind a view in the Iceberg catalog, under the name that it has on DuckDB. A feed's columns are
stored by position, as c1, c2 and so on, since Hive refuses many headers.
"""

from dataclasses import dataclass
from functools import partial

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.engines.trino.raw_files import Store
from weir.engines.trino.session import Trino
from weir.errors import WeirError
from weir.state import warehouse
from weir.state.migrations import migrate
from weir.text.names import identifier, literal

LOGS = [
    *("raw._deliveries", "raw._headers", "raw._controls", "raw._decisions", "raw._published"),
    *("weir_state._contracts", "audit.runs", "audit.checks"),
]
SCHEMAS = ("raw", "weir_state", "audit")
ROW_GROUP = 500_000


@dataclass(frozen=True)
class External:
    """A table of files, and the statements that make it and its view."""

    name: str
    statements: list[str]
    find_files: str | None = None


def claim(connection: Connection, trino: Trino, store: Store) -> None:
    """Refuse a catalog or a location that was filled from other logs: its delivery and run numbers would clash."""
    migrate(connection)
    is_known = warehouse.has_table(connection, "weir_state._shipped")
    ours = {run_id for (run_id,) in connection.execute("select run_id from audit.runs").fetchall()}
    theirs = {run["run_id"] for run in store.read(_folder("audit.runs"))}
    if ("raw._deliveries" in trino.tables("raw") and not is_known) or theirs - ours:
        raise WeirError(
            f"The catalog {trino.catalog}, or {store.root}, holds builds that this WEIR_HOME has no record of, so "
            "nothing was run. Use the WEIR_HOME that made them, or an empty catalog and an empty raw location."
        )
    connection.execute("create table if not exists weir_state._shipped (delivery_id integer, landed_in integer)")
    connection.execute("create table if not exists weir_state._externals (name varchar, definition varchar)")


def ship(connection: Connection, trino: Trino, store: Store, contracts: list[Contract]) -> None:
    """Local rows go only once Trino can read their files, so an interrupted shipment is simply made again."""
    unshipped = """
        select delivery_id, landed_in from raw._deliveries where feed = ? and reader <> ''
        except select * from weir_state._shipped order by all
    """
    waiting = {contract.feed: connection.execute(unshipped, [contract.feed]).fetchall() for contract in contracts}
    for contract in contracts:
        for delivery_id, _ in waiting[contract.feed]:
            _write_delivery(connection, store, contract, delivery_id)
    ship_logs(connection, store)

    externals = [_log_table(connection, trino, store, name) for name in LOGS]
    externals += [_feed_table(connection, trino, store, contract) for contract in contracts]
    known = dict(connection.execute("select * from weir_state._externals").fetchall())
    existing = trino.tables(*SCHEMAS)
    stale = [one for one in externals if one.name not in existing or known.get(one.name) != str(one.statements)]
    if stale:
        schemas = [*SCHEMAS, f"{identifier(trino.raw_catalog)}.raw"]
        trino.each(trino.rows, [f"create schema if not exists {schema}" for schema in schemas])
        trino.each(partial(_create, trino), stale)
    grown = {_name(contract) for contract in contracts if waiting[contract.feed]}
    trino.each(trino.rows, [e.find_files for e in externals if e.find_files and (e in stale or e.name in grown)])

    with warehouse.transaction(connection):
        connection.execute("delete from weir_state._externals")
        warehouse.insert(connection, "weir_state._externals", [(one.name, str(one.statements)) for one in externals])
        for contract in contracts:
            warehouse.insert(connection, "weir_state._shipped", waiting[contract.feed])
            connection.execute(f"truncate {contract.relations['raw']}")
    connection.execute("checkpoint")


def ship_logs(connection: Connection, store: Store) -> None:
    for name in LOGS:
        batches = connection.sql(f"select * from {name}").to_arrow_reader(ROW_GROUP)
        store.write(_folder(name), batches.schema, batches)


def _write_delivery(connection: Connection, store: Store, contract: Contract, delivery_id: int) -> None:
    table = contract.relations["raw"]
    columns = ", ".join(f"{identifier(name)} as {stored}" for name, stored, _ in _columns(connection, table)[1:])
    rows = connection.sql(f"select {columns} from {table} where _delivery_id = {delivery_id}")
    batches = rows.to_arrow_reader(ROW_GROUP)
    store.write(f"{_folder(_name(contract))}/delivery={delivery_id}", batches.schema, batches)


def _feed_table(connection: Connection, trino: Trino, store: Store, contract: Contract) -> External:
    name = _name(contract)
    first, *columns = _columns(connection, contract.relations["raw"])
    stored = ", ".join(f"{stored} {data_type}" for _, stored, data_type in columns) + ", delivery integer"
    shown = ", ".join([f"delivery as {first[0]}", *(f"{stored} as {identifier(name)}" for name, stored, _ in columns)])
    arguments = f"'raw', {literal(_hive_name(name))}, 'ADD'"
    return External(
        name,
        _statements(trino, store, name, stored, shown, ", partitioned_by = array['delivery']"),
        f"call {identifier(trino.raw_catalog)}.system.sync_partition_metadata({arguments})",
    )


def _log_table(connection: Connection, trino: Trino, store: Store, name: str) -> External:
    columns = [(identifier(column), data_type) for column, _, data_type in _columns(connection, name)]
    stored = ", ".join(f"{column} {data_type}" for column, data_type in columns)
    shown = ", ".join(f"cast({c} as timestamp(6)) as {c}" if kind == "TIMESTAMP" else c for c, kind in columns)
    return External(name, _statements(trino, store, name, stored, shown))


def _statements(trino: Trino, store: Store, name: str, stored: str, shown: str, options: str = "") -> list[str]:
    """Dropping an external table leaves its files."""
    table = f"{identifier(trino.raw_catalog)}.raw.{identifier(_hive_name(name))}"
    view, location = ".".join(map(identifier, name.split("."))), literal(store.folder(_folder(name)))
    return [
        f"drop table if exists {table}",
        f"create table {table} ({stored}) with (format = 'PARQUET', external_location = {location}{options})",
        f"create or replace view {view} as select {shown} from {table}",
    ]


def _create(trino: Trino, external: External) -> None:
    for statement in external.statements:
        trino.rows(statement)


def _columns(connection: Connection, table: str) -> list[tuple[str, str, str]]:
    """(name, stored name, type). A raw table's columns are only ever added to, so a position keeps its meaning."""
    described = connection.execute(f"select * from {table} limit 0").description
    return [(column[0], f"c{position}", str(column[1])) for position, column in enumerate(described)]


def _name(contract: Contract) -> str:
    return ".".join(contract.relations["raw"].replace('"', "").lower().split(".")[-2:])


def _hive_name(name: str) -> str:
    return name.replace(".", "_")


def _folder(name: str) -> str:
    """Not `raw/_deliveries`: Hadoop's tools take a leading underscore to mean hidden."""
    schema, table = name.split(".")
    return f"logs/{table.lstrip('_')}" if name in LOGS else f"{schema}/{table}"
