"""Put a release together: new tables for the groups that passed, and their last good ones for the others."""

from typing import Any

import duckdb

from weir.build.groups import Group, links
from weir.build.marts import find_marts
from weir.build.provenance import provenance
from weir.build.start import Build
from weir.contracts.published import DEFAULT_GROUP, GROUPS_TABLE
from weir.contracts.schema import Node
from weir.engines.base import Engine
from weir.privacy.lineage import Personal
from weir.publish.groups import GROUPS, groups_of
from weir.publish.manifest import Manifest
from weir.publish.mart import Mart
from weir.publish.purge import has_new_marks
from weir.publish.store import QueryError, Store
from weir.text.names import identifier, literal

Record = dict[str, Any]


def hold_together(
    store: Store, build: Build, groups: list[Group], current: Manifest | None, personal: Personal
) -> None:
    """Also hold back each group that could not stand beside the earlier tables of those that are."""
    if all(group.reason for group in groups) or not any(group.reason for group in groups):
        return
    if current and (obstacle := _obstacle(store, current, personal)):
        for group in groups:
            group.reason = group.reason or f"It waits for all groups to pass, as {obstacle}."
    by_table = {table: group for group in groups for table in group.tables}
    while found := _ties(groups, current) or _broken_links(store, build, by_table, current):
        for group, reason in found:
            group.reason = reason


def assemble(
    engine: Engine, build: Build, groups: list[Group], current: Manifest | None, personal: Personal, record: Record
) -> tuple[list[Mart], Record]:
    """The marts to publish, and what the manifest says that they were made from."""
    passed, kept = [group for group in groups if not group.reason], _kept(groups, current)
    feeds = [contract.feed for contract in build.contracts]
    if record["blockers"] or len(passed) < len(groups):
        feeds = [feed for feed in feeds if any(feed in group.feeds for group in passed)]
    marts = find_marts(engine.connection, build.versions, personal, [t for group in passed for t in group.tables])
    made_from = provenance(engine.connection, build, feeds) | {
        "changes": [change for change in record["changes"] if change["feed"] in feeds],
        "edited_contracts": [feed for feed in record["edited_contracts"] if feed in feeds],
    }
    if [group.name for group in groups] == [DEFAULT_GROUP]:
        return marts, made_from

    if current:
        marts += [_as_released(engine.store, current, name) for earlier in kept.values() for name in earlier["tables"]]
    private = {contract.feed for contract in build.contracts if contract.has_personal_columns}
    new = {g.name: provenance(engine.connection, build, g.feeds) | {"tables": g.tables} for g in passed}
    return [*marts, _state(record["groups"], private)], made_from | {GROUPS: dict(sorted((kept | new).items()))}


def _as_released(store: Store, release: Manifest, name: str) -> Mart:
    table = release.tables[name]
    columns = [column.name for column in table.columns]
    return Mart(name, store.relation(release, table), columns, table.partition_by, kept=table)


def _kept(groups: list[Group], current: Manifest | None) -> dict[str, Record]:
    """The groups of the current release that stay as they are. A table may have moved to another since."""
    held = [group for group in groups if group.reason]
    return {
        name: earlier
        for name, earlier in (groups_of(current) if current else {}).items()
        if any(group.name == name or set(group.tables) & set(earlier["tables"]) for group in held)
    }


def _ties(groups: list[Group], current: Manifest | None) -> list[tuple[Group, str]]:
    return [
        (group, f"Its tables were last published in the group {name}, with some that are now held back.")
        for name, earlier in _kept(groups, current).items()
        for group in groups
        if not group.reason and (group.name == name or set(group.tables) & set(earlier["tables"]))
    ]


def _obstacle(store: Store, current: Manifest, personal: Personal) -> str | None:
    if has_new_marks(current, personal.marks):
        return f"a column has become personal since release {current.id}"
    return f"release {current.id} is damaged" if store.damage(current) else None


def _broken_links(
    store: Store, build: Build, groups: dict[str, Group], current: Manifest | None
) -> list[tuple[Group, str]]:
    """dbt has tested the new tables against each other, and not against those that are held back."""

    def rows(node: Node) -> str | None:
        if not groups[node["alias"]].reason:
            return str(node["relation_name"])
        table = current and current.tables.get(node["alias"])
        return store.relation(current, table) if current and table else None

    broken = []
    for test, child, parent in links(build.versions):
        passed = [groups[node["alias"]] for node in (child, parent) if not groups[node["alias"]].reason]
        if len(passed) == 1 and (children := rows(child)) and not _holds(store, test, children, rows(parent)):
            held = (child if passed[0] is groups[parent["alias"]] else parent)["alias"]
            broken.append((passed[0], f"{test['name']} would not hold against {held}, which is held back."))
    return broken


def _holds(store: Store, test: Node, children: str, parents: str | None) -> bool:
    """A test that names a column which the release lacks cannot be shown to."""
    column, field = (test["test_metadata"]["kwargs"][name] for name in ("column_name", "field"))
    orphans = f"select {column} from {children} where {column} is not null and ({test['config']['where'] or 'true'})"
    try:
        return not store.query(orphans + (f" except select {field} from {parents}" if parents else "") + " limit 1")[1]
    except (duckdb.Error, QueryError):
        return False


def _state(groups: list[Record], private: set[str]) -> Mart:
    """It names no run, or each build would make a new release. A reason may quote a header of a `private` feed."""

    def reason(group: Record) -> str | None:
        is_private = group["reason"] and private.intersection(group["feeds"])
        return "The reason is in: weir status" if is_private else group["reason"]

    def cast(value: str | None, data_type: str) -> str:
        return f"cast({literal(value) if value else 'null'} as {data_type})"

    columns = ["group_name", "table_names", "is_behind", "behind_since", "reason"]
    rows = [
        f"({cast(group['name'], 'varchar')}, {cast(', '.join(group['tables']), 'varchar')}, {bool(group['reason'])}, "
        f"{cast(group['behind_since'], 'timestamp(6)')}, {cast(reason(group), 'varchar')})"
        for group in groups
    ]
    names = ", ".join(map(identifier, columns))
    return Mart(GROUPS_TABLE, f"(select * from (values {', '.join(rows)}) as state ({names}))", columns, as_json=True)
