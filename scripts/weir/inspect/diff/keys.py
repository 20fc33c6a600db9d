"""The columns that may tell a published table's rows apart, by what the project declares."""

from collections.abc import Iterator
from typing import Any

from weir.contracts.published import GROUPS_TABLE, published_nodes
from weir.contracts.schema import Graph, Node

Keys = dict[str, list[list[str]]]
"""By table, the best first, in lower case. One is used only if the rows bear it out."""


def declared_keys(graph: Graph) -> Keys:
    keys = {node["alias"]: [key for key in _of(graph, node) if key] for node in published_nodes(graph)}
    return {GROUPS_TABLE: [["group_name"]]} | keys


def _of(graph: Graph, node: Node) -> Iterator[list[str]]:
    # dbt infers `primary_key` from constraints and tests, and lumps several unique columns together.
    yield from ([name] for name in _unique_columns(graph, node))
    yield _names(node.get("primary_key"))
    yield _names(node["config"].get("unique_key"))
    meta, parents = node["config"]["meta"], set(node.get("depends_on", {}).get("nodes", []))
    if meta.get("weir_role") == "staging":
        feeds = (source for source in graph["sources"].values() if source["source_name"] == "raw")
        yield from (_names(feed["config"]["meta"].get("key")) for feed in feeds if feed["name"] == meta["weir_feed"])
    elif len(parents) == 1 and (parent := graph["nodes"].get(parents.pop())):
        yield from _of(graph, parent)


def _unique_columns(graph: Graph, node: Node) -> list[str]:
    tests = (test for test in graph["nodes"].values() if test.get("attached_node") == node["unique_id"])
    unique = (test for test in tests if (test.get("test_metadata") or {}).get("name") == "unique")
    return sorted(name for test in unique for name in _names(test["test_metadata"]["kwargs"].get("column_name")))


def _names(value: Any) -> list[str]:
    return [str(name).strip('"').lower() for name in (value if isinstance(value, list) else [value]) if name]
