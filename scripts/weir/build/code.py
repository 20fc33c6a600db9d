"""Notice edited code, so that an incremental model is rebuilt whenever its rows could differ."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.dbt.invocation import Graph, Invocation
from weir.state import warehouse
from weir.state.files import digest

BUILT = ("model", "seed", "snapshot")


def contract_hash(contract: Contract, graph: Graph) -> str:
    """Covers all that can change a verdict, and not the descriptions, owners or schedule."""
    [staging] = (
        name for name, node in graph["nodes"].items() if node["relation_name"] == contract.relations["staging"]
    )
    settings = contract.settings.model_dump(exclude={"owner", "contacts", "schedule"})
    return digest([settings, [column.model_dump() for column in contract.columns], _tests(graph, staging)])


def own_code(invocation: Invocation, contracts: list[Contract]) -> dict[str, str]:
    """For each model, seed and snapshot, a hash of its text, its settings and all that any of them may call.

    Its tests count too: a build tests only new rows, and an edited test has to see them all.
    """
    graph, shared = invocation.graph, digest([invocation.macros, invocation.variables, invocation.environment])
    hashes = {contract.feed: contract_hash(contract, graph) for contract in contracts}

    def describe(name: str, node: Mapping[str, Any]) -> object:
        columns = [[column["name"], column["data_type"], column["constraints"]] for column in node["columns"].values()]
        contract = hashes.get(node["config"]["meta"].get("weir_feed"))
        return [shared, contract, node["checksum"], node["config"], node["alias"], columns, _tests(graph, name)]

    return {
        name: digest(describe(name, node)) for name, node in graph["nodes"].items() if node["resource_type"] in BUILT
    }


def _tests(graph: Graph, model: str) -> list[object]:
    tests = sorted(name for name, node in graph["nodes"].items() if node.get("attached_node") == model)
    settings = ("severity", "where", "error_if", "warn_if", "meta")
    return [
        [graph["nodes"][name]["test_metadata"], *map(graph["nodes"][name]["config"].get, settings)] for name in tests
    ]


def plan(connection: Connection, invocation: Invocation, own: dict[str, str]) -> dict[str, str]:
    """Give the selected nodes that were built by other code, theirs or an ancestor's, with the new code.

    Their records are erased now and written only once they are built, so an interruption errs towards rebuilding.
    """
    nodes = invocation.graph["nodes"]
    recorded = dict(connection.execute("select node, code from weir_state._code").fetchall())

    @cache
    def code(name: str) -> str | None:
        if name not in invocation.selected and not _is_ephemeral(nodes[name]):
            return recorded.get(name)
        parents = sorted(parent for parent in nodes[name]["depends_on"].get("nodes", []) if parent in own)
        return digest([own[name], [code(parent) for parent in parents]])

    changed = {name: new for name in own if (new := code(name)) and new != recorded.get(name)}
    connection.execute("delete from weir_state._code where list_contains(?, node)", [list(changed)])
    return changed


def record(connection: Connection, built: dict[str, str]) -> None:
    warehouse.insert(connection, "weir_state._code", list(built.items()))


def is_built_in_parts(node: Mapping[str, Any]) -> bool:
    """Only weir's own incremental models are sure to be rebuildable from raw."""
    return any("weir.finish_parts" in hook["sql"] for hook in node["config"].get("post-hook", []))


def _is_ephemeral(node: Mapping[str, Any]) -> bool:
    return bool(node["config"]["materialized"] == "ephemeral")
