"""The SQL of a training set's examples, which a release notes so that scoring can tell when it has changed."""

from pathlib import Path

from weir.build.versions import Versions
from weir.contracts.schema import meta_of
from weir.publish.groups import groups_of
from weir.publish.releases import find_pinned
from weir.state.files import digest


def examples_code(versions: Versions) -> dict[str, str]:
    """For each model of examples, a hash of the SQL that it and all that it is made from last ran."""
    names = {meta_of(node).get("weir_examples") for node in versions.nodes.values()}
    return {
        node["name"]: digest(sorted(versions.records[one].sql for one in ids if one in versions.records))
        for id, node in versions.nodes.items()
        if node["name"] in names and node["resource_type"] in ("model", "seed")
        for ids in [{id, *versions.ancestors(id)}]
    }


def tables_to_compare(
    versions: Versions, published: Path, pin: str, examples: str, columns: list[str]
) -> list[str] | None:
    """The pin's tables that hold those columns of the examples. None if today's SQL made them."""
    release = find_pinned(published, pin)
    made = {node["alias"] for node in versions.nodes.values() if meta_of(node).get("weir_examples") == examples}
    noted = {
        group["code"].get("examples", {}).get(examples)
        for group in groups_of(release).values()
        if made.intersection(group["tables"])
    }
    if noted == {examples_code(versions)[examples]}:
        return None
    tables = [release.tables[name] for name in sorted(made & release.tables.keys())]
    return [table.name for table in tables if set(columns) <= {column.name for column in table.columns}]
