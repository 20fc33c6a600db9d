"""Say what to publish: the models with `publish: true`, less their personal and internal columns."""

from collections.abc import Mapping
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build.code import is_built_in_parts
from weir.build.invocation import Graph
from weir.names import identifier
from weir.publish import Mart

Node = Mapping[str, Any]


def find_marts(connection: Connection, graph: Graph) -> list[Mart]:
    nodes = [node for node in graph["nodes"].values() if node["config"]["meta"].get("publish")]
    return [_mart(connection, graph, node) for node in nodes if node["resource_type"] != "test"]


def personal_columns(graph: Graph, node: Node) -> set[str]:
    """Those marked on the model, and those that a model above it marks, unless this one says otherwise."""
    parents = (graph["nodes"][name] for name in node["depends_on"].get("nodes", []) if name in graph["nodes"])
    personal = set().union(*(personal_columns(graph, parent) for parent in parents))
    for name, column in node["columns"].items():
        mark = (column["meta"] | column["config"]["meta"]).get("personal")
        if mark is not None:
            (personal.add if mark else personal.discard)(name.lower())
    return personal


def _mart(connection: Connection, graph: Graph, node: Node) -> Mart:
    personal = personal_columns(graph, node)
    columns = connection.sql(f"select * from {node['relation_name']}").columns
    partition_by = node["config"]["meta"].get("publish_by")
    return Mart(
        name=node["alias"],
        relation=node["relation_name"],
        columns=[name for name in columns if name.lower() not in personal and not name.startswith("_")],
        partition_by=partition_by,
        stamps=_stamps(connection, node) if partition_by and is_built_in_parts(node) else None,
    )


def _stamps(connection: Connection, node: Node) -> dict[str, str]:
    """A date is stamped with the id of the run that built it: a run's number recurs in a new warehouse."""
    query = f"""
        select cast(parts.part as varchar), runs.run_id
        from weir_state.{identifier(node["alias"])} as parts
        inner join audit.runs as runs on parts.built_in = runs.run_number
    """
    return dict(connection.execute(query).fetchall())
