"""Which models a project publishes, and the mistakes that would keep them from being tables of one release."""

from weir.contracts.schema import Graph, Node
from weir.errors import WeirError

QUALITY = {"quality_scorecard": "audit.scorecard", "quality_drift": "audit.drift"}
"""Published as well, by a project that profiles a feed."""
GROUPS_TABLE = "release_groups"
"""Published as well, by a project that has groups."""
DEFAULT_GROUP = "default"


def group_of(node: Node) -> str:
    return node["config"].get("group") or DEFAULT_GROUP


def published_nodes(graph: Graph) -> list[Node]:
    nodes = graph["nodes"].values()
    return [node for node in nodes if node["config"]["meta"].get("publish") and node["resource_type"] != "test"]


def quality_tables(graph: Graph) -> dict[str, str]:
    is_profiled = any(node["config"]["meta"].get("weir_role") == "profile" for node in graph["nodes"].values())
    return QUALITY if is_profiled else {}


def check_published(graph: Graph) -> None:
    """A release has no schemas, and neither SQL nor every file system tells capitals from small letters."""
    has_groups = any(group_of(node) != DEFAULT_GROUP for node in published_nodes(graph))
    own = [*quality_tables(graph), *[GROUPS_TABLE] * has_groups]
    owners = dict.fromkeys(own, "one of weir's own tables")
    for node in published_nodes(graph):
        place, name = f"Model '{node['name']}' in {node['original_file_path']}", node["alias"].lower()
        if node["config"]["materialized"] == "ephemeral":
            raise WeirError(
                f"{place} is ephemeral, so it has no table to publish. "
                "Give it materialized='view', or meta: {publish: false}."
            )
        if name in owners:
            raise WeirError(f"{place} would be published as {name}, and so is {owners[name]}. Give it another alias.")
        owners[name] = node["original_file_path"]
