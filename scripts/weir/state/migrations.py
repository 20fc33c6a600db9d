"""Bring a warehouse to the present format. Each step is one transaction, so a build that is killed takes it again."""

from importlib.resources import files

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse
from weir.text.names import identifier


def migrate(connection: Connection) -> None:
    for version, step in enumerate((_create, _record_nodes), start=1):
        if warehouse.format_of(connection) < version:
            with warehouse.transaction(connection):
                step(connection)
                connection.execute("delete from raw._format; insert into raw._format values (?)", [version])


def _create(connection: Connection) -> None:
    connection.execute(files("weir.state").joinpath("warehouse.sql").read_text())


def _record_nodes(connection: Connection) -> None:
    """Format 1 kept tables of parts beside each model. A model with no record is built again from raw."""
    query = """
        select table_name from duckdb_tables()
        where database_name = current_database() and schema_name = 'weir_state'
            and (table_name = '_code' or not regexp_matches(table_name, '^_|__(sources|drift_bins)$'))
    """
    for (table,) in connection.execute(query).fetchall():
        connection.execute(f"drop table weir_state.{identifier(table)}")
    connection.execute("create table weir_state._nodes (node varchar not null, record varchar not null)")
