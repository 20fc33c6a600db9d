"""Put into words each thing that stops a build from publishing, with what to do about it."""

import shlex
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build import changes, findings, summary
from weir.build.checks import feed_of, is_statistical
from weir.build.start import Build
from weir.engines.base import Engine
from weir.ingest.landing import rereading
from weir.privacy.lineage import Lineage, Personal
from weir.privacy.masking import masked
from weir.state import warehouse
from weir.text import terminal

SHOWN_ROWS = 10


@dataclass(frozen=True)
class Blocker:
    text: str
    node: str | None = None
    """It holds back whatever needs this node. With none, it holds back everything."""
    feed: str | None = None

    @property
    def headline(self) -> str:
        return self.text.partition("\n")[0]


def blockers(engine: Engine, build: Build, results: list[dict[str, Any]]) -> list[Blocker]:
    connection, nodes = engine.connection, build.invocation.graph["nodes"]
    of_feeds = [
        *_deliveries(connection),
        *_archives(build),
        *rereading.blockers(connection, build.contracts, build.invocation.project),
        *_unaccounted(connection, build),
        *changes.blockers(connection, build.versions.staged_feeds()),
        *_missing_files(connection, build),
    ]
    metas = {id: node["config"]["meta"] for id, node in nodes.items()}
    staging = {meta["weir_feed"]: id for id, meta in metas.items() if meta.get("weir_role") == "staging"}
    statistical = {node["name"]: id for id, node in nodes.items() if is_statistical(node)}
    of_tests = findings.blockers(findings.of_run(connection, build.number))
    found = [(text, statistical.get(name)) for name, text in of_tests]
    for result in results:
        is_finding = result["status"] == "fail" and result["id"] in statistical.values()
        if result["status"] in ("error", "fail", "partial success") and not is_finding:
            found.append((_node(engine, build, result), _stopped_by(nodes, result["id"])))
    return [Blocker(text, staging[feed], feed) for feed, text in of_feeds] + [
        Blocker(text, id, feed_of(build.invocation.graph, nodes[id]) if id else None) for text, id in found
    ]


def not_current(build: Build, ids: Collection[str], known: list[Blocker]) -> list[Blocker]:
    """For `weir publish`: the first of these nodes in each chain, where no known blocker explains it."""
    graph, causes = build.invocation.graph, {*ids, *(blocker.node for blocker in known)}
    return [
        Blocker(
            f"{node['name']} ({node['original_file_path']}) has not passed on the present data and code.\n"
            f"Run it: dbt build --select {node['name']}",
            id,
            feed_of(graph, node),
        )
        for id, node in sorted(graph["nodes"].items())
        if id in ids and not build.versions.ancestors(id) & causes
    ]


def _stopped_by(nodes: Mapping[str, Any], id: str) -> str | None:
    """A unit test stops its model, and a hook everything."""
    if id.startswith("unit_test."):
        id = ".".join(["model", *id.split(".")[1:3]])
    return id if id in nodes and not id.startswith("operation.") else None


def _archives(build: Build) -> Iterator[tuple[str, str]]:
    for path, why in build.inbox.damaged.items():
        for contract in build.contracts:
            if path.startswith(f"{contract.settings.folder or contract.feed}/"):
                yield contract.feed, f"{path}: {why}\nReplace it, or take it out of the inbox."


def _deliveries(connection: Connection) -> Iterator[tuple[str, str]]:
    query = """
        select *, revision < max(revision) over (partition by path) as is_overwritten,
            bool_or(status = 'accepted') over (partition by feed) as has_accepted
        from audit.deliveries
        qualify status in ('held', 'refused') order by status desc, path, revision
    """
    for delivery in warehouse.records(connection, query):
        path, reason = shlex.quote(delivery["path"]), delivery["reason"].rstrip(".")
        earlier = f" --revision {delivery['revision']}" * delivery["is_overwritten"]
        name = delivery["path"] + ", as it was before being overwritten," * bool(earlier)
        lines = [f"{name} is {delivery['status']}: {reason}."]
        if delivery["rows_quarantined"]:
            lines.append(f"Its rejected rows are in audit.quarantine ({delivery['rows_quarantined']:,} of them).")
        if "`encoding:" in reason and delivery["has_accepted"]:
            lines.append("To leave the feed's accepted files as they are: for_files: [{files: PATTERN, encoding: ...}]")
        verbs = "accept|discard" if delivery["status"] == "held" else "discard"
        lines.append(f'Deliver a corrected file, change the contract, or: weir {verbs} {path}{earlier} --reason "..."')
        yield delivery["feed"], "\n".join(lines)


def _unaccounted(connection: Connection, build: Build) -> Iterator[tuple[str, str]]:
    for feed in build.versions.staged_feeds():
        query = "select * from audit.unaccounted where starts_with(path, ? || '/') order by path limit ?"
        if rows := warehouse.records(connection, query, feed, SHOWN_ROWS):
            yield (
                feed,
                (
                    f"Some rows of {feed} are not accounted for, so a table was changed outside a build.\n"
                    f"{terminal.table(rows)}\nBuild it again from raw: dbt build --full-refresh"
                ),
            )


def _missing_files(connection: Connection, build: Build) -> Iterator[tuple[str, str]]:
    missing = summary.missing_deliveries(connection)
    for contract in build.contracts:
        schedule = contract.settings.schedule
        if schedule and schedule.severity == "error" and contract.feed in missing:
            yield (
                contract.feed,
                (
                    f"{contract.feed}: {summary.describe_missing(missing[contract.feed])}.\n"
                    f"Deliver the files, or list the dates under schedule.exceptions in {contract.file}."
                ),
            )


def _node(engine: Engine, build: Build, result: dict[str, Any]) -> str:
    """dbt's own message is left out: an error from the database may quote a personal value."""
    node = build.invocation.graph["nodes"].get(result["id"])
    if node is None or result["status"] != "fail":
        place = f" ({node['original_file_path']})" if node else ""
        return f"{result['id']}{place} failed. dbt's message says why."
    lines = [f"The test {node['name']} ({node['original_file_path']}) fails on {result['failures']:,} row(s)."]
    if node["description"]:
        lines += textwrap.wrap(node["description"], 100)
    if node["config"]["meta"].get("show_rows"):
        rows = engine.first_records(query := build.invocation.compiled_sql(result["id"]), SHOWN_ROWS)
        personal = Personal(Lineage(engine.connection)).of_query(query, list(rows[0]) if rows else [])
        lines.append(terminal.table(masked(rows, personal)))
    return "\n".join(lines)
