"""Which groups of published tables have passed, by dbt's graph, and which a blocker holds back."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from weir.build.blockers import Blocker
from weir.build.versions import Versions
from weir.contracts.published import DEFAULT_GROUP, group_of, published_nodes
from weir.contracts.schema import Node


@dataclass
class Group:
    name: str
    owner: dict[str, object]
    tables: list[str]
    feeds: list[str]
    """Those that its tables stand on."""
    reason: str | None
    """Why it is held back, in one line."""


def judge(versions: Versions, blockers: list[Blocker], unbuilt: Collection[str]) -> list[Group]:
    """`unbuilt` are the nodes that have not succeeded on the present data and code."""
    graph, nodes = versions.invocation.graph, versions.nodes
    needs = _needs(versions)
    owners = {group["name"]: group["owner"] for group in graph["groups"].values()}

    def holds_back(blocker: Blocker, name: str) -> bool:
        if blocker.node is None or blocker.node in needs[name]:
            return True
        # What no table needs may still be a check on those that share its parents.
        is_spare = not any(blocker.node in ids for ids in needs.values())
        return is_spare and (name == DEFAULT_GROUP or bool(versions.ancestors(blocker.node) & needs[name]))

    groups = []
    for name, ids in sorted(needs.items()):
        reasons = [blocker.headline for blocker in blockers if holds_back(blocker, name)]
        reasons += [f"{nodes[id]['name']} was skipped." for id in sorted(ids) if id in unbuilt]
        groups.append(
            Group(
                name,
                owner={key: value for key, value in owners.get(name, {}).items() if value},
                tables=sorted(node["alias"] for node in published_nodes(graph) if group_of(node) == name),
                feeds=sorted({nodes[id]["config"]["meta"].get("weir_feed") for id in ids} - {None}),
                reason=next(iter(reasons), None),
            )
        )
    return groups


def links(versions: Versions) -> Iterator[tuple[Node, Node, Node]]:
    """Each `relationships` test that must hold between two published tables, with its child and its parent."""
    published = {node["unique_id"]: node for node in published_nodes(versions.invocation.graph)}
    for test in versions.nodes.values():
        if (test.get("test_metadata") or {}).get("name") == "relationships" and test["attached_node"] in published:
            others = set(test["depends_on"]["nodes"]) - {test["attached_node"]}
            if others and others <= published.keys() and test["config"]["severity"].lower() == "error":
                yield test, published[test["attached_node"]], published[others.pop()]


def _needs(versions: Versions) -> dict[str, set[str]]:
    """By group: its models, all that they are built from, the tests on any of those, and what these tests read."""
    nodes, tests = versions.nodes, defaultdict(set)
    for id, node in nodes.items():
        if node["resource_type"] == "test":
            for tested in [node["attached_node"]] if node.get("attached_node") else versions.parents(id):
                tests[tested].add(id)
    # A link is checked against the parent that readers will see, which may be an earlier one.
    linking = {test["unique_id"] for test, _, _ in links(versions)}
    needs = {}
    for name in {group_of(node) for node in published_nodes(versions.invocation.graph)} or {DEFAULT_GROUP}:
        waiting = {node["unique_id"] for node in published_nodes(versions.invocation.graph) if group_of(node) == name}
        waiting |= {id for id, node in nodes.items() if node["config"].get("group") == name}
        found = needs[name] = set[str]()
        while waiting:
            found |= waiting
            parents = {one for id in waiting - linking for one in nodes[id].get("depends_on", {}).get("nodes", [])}
            waiting = (parents & nodes.keys()).union(*(tests[id] for id in waiting)) - found
    return needs
