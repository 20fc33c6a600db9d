"""Bring a warehouse to the present format. Each step is one transaction, so a build that is killed takes it again."""

from importlib.resources import files

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse
from weir.text.names import identifier


def migrate(connection: Connection) -> None:
    for version, step in enumerate((_create, _to_format_2), start=1):
        if warehouse.format_of(connection) < version:
            with warehouse.transaction(connection):
                step(connection)
                connection.execute("delete from raw._format; insert into raw._format values (?)", [version])


def _create(connection: Connection) -> None:
    connection.execute(files("weir.state").joinpath("warehouse.sql").read_text())


def _to_format_2(connection: Connection) -> None:
    _record_nodes(connection)
    connection.execute(files("weir.state").joinpath("format_2.sql").read_text())
    if warehouse.has_table(connection, "audit.deliveries"):
        connection.execute("""
            insert into raw._published
            select delivery_id, status, landed_in, rows_accepted, rows_quarantined, 0, rows_replaced, null
            from audit.deliveries
            where landed_in <= (select max(run_number) from audit.runs where outcome in ('published', 'unchanged'))
        """)


def _record_nodes(connection: Connection) -> None:
    """Format 1 kept tables of parts beside each model. A model with no record is built again from raw."""
    query = """
        select table_name from duckdb_tables()
        where database_name = current_database() and schema_name = 'weir_state'
            and (table_name = '_code' or not regexp_matches(table_name, '^_|__(sources|drift_bins)$'))
    """
    for (table,) in connection.execute(query).fetchall():
        connection.execute(f"drop table weir_state.{identifier(table)}")
