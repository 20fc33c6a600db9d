"""Bring back from Trino what the end of a build and the `weir` commands read.

The audit's summaries come with their rows. Every other table is a view that has its columns, for lineage, and
refuses to be read.
"""

import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from weir.contracts.schema import Graph
from weir.engines.trino.session import Trino, listed
from weir.engines.trino.shipping import LOGS
from weir.state import warehouse
from weir.text.names import identifier, literal

ROW_LEVEL = ("quarantine", "warnings", "skipped", "histograms", "frequent_values")
"""The parts of the audit that hold delivered values, and grow with the data."""


def mirror(connection: Connection, trino: Trino, graph: Graph) -> None:
    nodes = [node for node in graph["nodes"].values() if node["resource_type"] != "test"]
    schemas = {"audit", "weir_state", *(node["schema"].lower() for node in [*nodes, *graph["sources"].values()])}
    query = f"""
        select table_schema, table_name, array_agg(column_name order by ordinal_position)
        from information_schema.columns where table_schema in {listed(schemas)} group by 1, 2
    """
    shapes = {(schema, name): columns for schema, name, columns in trino.rows(query)}
    local = connection.execute(
        "select table_schema, table_name, table_type from information_schema.tables "
        "where table_catalog = current_database()"
    ).fetchall()
    own = {(schema, name.lower()) for schema, name, kind in local if _is_own(schema, name, kind)}

    small = [table for table in shapes.keys() - own if table[0] == "audit" and table[1] not in ROW_LEVEL]
    contents = trino.each(trino.query, [f"select * from {_quoted(*table)}" for table in small])

    with warehouse.transaction(connection):
        for schema, name, kind in local:
            if (schema, name.lower()) not in own:
                connection.execute(f"drop {'view' if kind == 'VIEW' else 'table'} {_quoted(schema, name)}")
        for schema in schemas:
            connection.execute(f"create schema if not exists {identifier(schema)}")
        for table, (columns, rows) in zip(small, contents, strict=True):
            declared = ", ".join(f"{identifier(column.name)} {column.type}" for column in columns)
            connection.execute(f"create table {_quoted(*table)} ({declared})")
            values = {column.name: [row[position] for row in rows] for position, column in enumerate(columns)}
            connection.from_arrow(pa.table(values)).insert_into(_quoted(*table))
        for table in shapes.keys() - own - set(small):
            nulls = ", ".join(f"null as {identifier(column)}" for column in shapes[table])
            refusal = literal(f"{'.'.join(table)} is in Trino, in the catalog {trino.catalog}.")
            connection.execute(f"create view {_quoted(*table)} as select {nulls} where error({refusal})")


def _is_own(schema: str, name: str, kind: str) -> bool:
    """Python writes it."""
    is_private = schema == "weir_state" and name.startswith("_")
    return kind != "VIEW" and (schema == "raw" or is_private or f"{schema}.{name}" in LOGS)


def _quoted(schema: str, name: str) -> str:
    return f"{identifier(schema)}.{identifier(name)}"
