"""Say what to publish: the models with `publish: true`, less their personal and internal columns."""

from duckdb import DuckDBPyConnection as Connection

from weir.build.parts import stamps
from weir.build.versions import Versions
from weir.contracts.published import published_nodes, quality_tables
from weir.contracts.schema import Graph, Node
from weir.errors import WeirError
from weir.privacy.lineage import Personal, table_of
from weir.publish.mart import Mart


def find_marts(connection: Connection, versions: Versions, personal: Personal, tables: list[str]) -> list[Mart]:
    """These tables, and weir's own. Raises WeirError if it cannot be told whether a column is personal."""
    graph = versions.invocation.graph
    marts = [_mart(connection, versions, personal, node) for node in published_nodes(graph) if node["alias"] in tables]
    personal.lineage.save()
    return marts + [
        Mart(name, relation, connection.sql(f"select * from {relation}").columns, as_json=True)
        for name, relation in quality_tables(graph).items()
    ]


def withheld_columns(graph: Graph, personal: Personal, tables: list[str]) -> dict[str, str]:
    """The columns that are withheld with no mark of their own, each with the personal column that it is made from."""
    return {
        f"{node['alias']}.{column}": taint.source
        for node in published_nodes(graph)
        if node["alias"] in tables
        for column, taint in personal.columns(table_of(node)).items()
        if column not in personal.lineage.models[table_of(node)].marks and not column.startswith("_")
    }


def _mart(connection: Connection, versions: Versions, personal: Personal, node: Node) -> Mart:
    taints = personal.columns(table_of(node))
    columns = [name for name in connection.sql(f"select * from {node['relation_name']}").columns if name[0] != "_"]
    withheld = {name: taints[name.lower()] for name in columns if name.lower() in taints}
    if doubts := {name: taint for name, taint in withheld.items() if taint.doubt}:
        first = next(iter(doubts.values()))
        raise WeirError(
            f"Cannot tell whether {node['name']} takes personal values, such as {first.source}, "
            f"into: {', '.join(doubts)}.\n"
            f"The trail is lost where {first.doubt}.\n"
            "Give each of these columns meta: {personal: true} or {personal: false} in the model's YAML, "
            "or name the columns plainly in that SQL."
        )
    partition_by = node["config"]["meta"].get("publish_by")
    if taint := taints.get((partition_by or "").lower()):
        raise WeirError(
            f"{node['name']} is published by {partition_by}, which is made from the personal column {taint.source}. "
            "Publish it by another date, or give the column meta: {personal: false}."
        )
    return Mart(
        name=node["alias"],
        relation=node["relation_name"],
        columns=[name for name in columns if name not in withheld],
        partition_by=partition_by,
        stamps=stamps(connection, versions, node["unique_id"], partition_by),
        personal=list(withheld),
    )
