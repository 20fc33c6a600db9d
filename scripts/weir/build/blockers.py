"""Put into words each thing that stops a build from publishing, with what to do about it."""

import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build import changes, findings, summary
from weir.build.advice import INDENT, decision, for_header, on_target, to_paste
from weir.build.checks import feed_of, is_statistical
from weir.build.start import Build
from weir.build.versions import tested_by
from weir.contracts import Contract
from weir.engines.base import Engine
from weir.ingest.landing import rereading, strays
from weir.ingest.pull import discards, settling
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
    metas = {id: node["config"]["meta"] for id, node in nodes.items()}
    staging = {meta["weir_feed"]: id for id, meta in metas.items() if meta.get("weir_role") == "staging"}
    contracts = {contract.feed: contract for contract in build.contracts}
    of_feeds = [
        *_deliveries(connection, contracts, {feed: nodes[id] for feed, id in staging.items()}),
        *_archives(build),
        *settling.failures(build.home, build.contracts),
        *discards.blockers(connection, build.home, build.contracts),
        *rereading.blockers(connection, build.contracts, build.invocation.project),
        *strays.blockers(connection, build.contracts, build.inbox.unmatched),
        *_unaccounted(connection, build),
        *changes.blockers(connection, {feed: contracts[feed].file for feed in build.versions.staged_feeds()}),
        *_missing_files(connection, build),
    ]
    statistical = {node["name"]: id for id, node in nodes.items() if is_statistical(node)}
    of_tests = findings.blockers(findings.of_run(connection, build.number))
    found = [(text, statistical.get(name)) for name, text in of_tests]
    for result in results:
        is_finding = result["status"] == "fail" and result["id"] in statistical.values()
        if result["status"] in ("error", "fail", "partial success") and not is_finding:
            found.append((_node(engine, build, result), _stopped_by(nodes, result["id"])))
    listed: list[tuple[str, str | None, str | None]] = [(text, staging[feed], feed) for feed, text in of_feeds]
    listed += [(text, id, feed_of(build.invocation.graph, nodes[id]) if id else None) for text, id in found]
    return [Blocker(on_target(text, build.invocation.parameters.get("target")), id, feed) for text, id, feed in listed]


def not_current(build: Build, ids: Collection[str], known: list[Blocker]) -> list[Blocker]:
    """For `weir publish`: the first of these nodes in each chain, where no known blocker explains it."""
    graph, causes = build.invocation.graph, {*ids, *(blocker.node for blocker in known)}
    target = build.invocation.parameters.get("target")
    return [
        Blocker(
            f"{node['name']} ({node['original_file_path']}) has not passed on the present data and code.\n"
            + on_target(to_paste("Run it", f"dbt build --select {node['name']}"), target),
            id,
            feed_of(graph, node),
        )
        for id, node in sorted(graph["nodes"].items())
        if id in ids and not build.versions.ancestors(id) & causes
    ]


def _stopped_by(nodes: Mapping[str, Any], id: str) -> str | None:
    """A unit test stops its model, and a hook everything."""
    if id.startswith("unit_test."):
        id = tested_by(id)
    return id if id in nodes and not id.startswith("operation.") else None


def _archives(build: Build) -> Iterator[tuple[str, str]]:
    for path, why in build.inbox.damaged.items():
        for contract in build.contracts:
            if path.startswith(f"{contract.settings.folder or contract.feed}/"):
                yield contract.feed, f"{path}: {why}\nReplace it, or take it out of the inbox."


def _deliveries(
    connection: Connection, contracts: Mapping[str, Contract], staging: Mapping[str, Any]
) -> Iterator[tuple[str, str]]:
    query = """
        select *, array(
            select header from raw._headers where delivery_id = stopped.delivery_id order by position
        ) as headers
        from (
            select *, revision < max(revision) over (partition by path) as is_overwritten,
                bool_or(status = 'accepted') over (partition by feed) as has_accepted
            from audit.deliveries qualify status in ('held', 'refused')
        ) as stopped
        order by status desc, path, revision
    """
    for delivery in warehouse.records(connection, query):
        contract, reason = contracts[delivery["feed"]], delivery["reason"].rstrip(".")
        file = [delivery["path"], *["--revision", str(delivery["revision"])] * delivery["is_overwritten"]]
        name = delivery["path"] + ", as it was before being overwritten," * delivery["is_overwritten"]
        rejected, received = delivery["rows_quarantined"], delivery["rows_received"]
        lines = [f"{name} is {delivery['status']}: {reason}."]
        if rejected:
            lines.append(f"Of its {received:,} row(s), {rejected:,} are rejected, and listed in audit.quarantine.")
        lines.append(_remedy(contract))
        lines += for_header(contract, staging[contract.feed], delivery["headers"], reason)
        if "`encoding:" in reason and delivery["has_accepted"]:
            lines.append("To leave the feed's accepted files as they are: for_files: [{files: PATTERN, encoding: ...}]")
        # `weir accept` refuses a file that a missing column has left with no valid row.
        if delivery["status"] == "held" and not (0 < rejected == received and " is missing (" in reason):
            lines.append(to_paste("To let it in as it is", decision("accept", *file)))
        aim = "To drop it, and pull the whole source again" if discards.is_mirror(contract) else "To do without it"
        lines.append(to_paste(aim, decision("discard", *file)))
        yield contract.feed, "\n".join(lines)


def _remedy(contract: Contract) -> str:
    if not (source := contract.settings.pull):
        return f"Deliver a corrected file, or change the contract, {contract.file}."
    if source.brings_files:
        return f"Correct the file at the source, or change the contract, {contract.file}."
    return f"Mend the contract, {contract.file}, or mend the source and then decide on this file, which stays as it is."


def _unaccounted(connection: Connection, build: Build) -> Iterator[tuple[str, str]]:
    for feed in build.versions.staged_feeds():
        query = "select * from audit.unaccounted where starts_with(path, ? || '/') order by path limit ?"
        if rows := warehouse.records(connection, query, feed, SHOWN_ROWS):
            problem = f"Some rows of {feed} are not accounted for, so a table was changed outside a build."
            cure = to_paste("Build it again from raw", "dbt build --full-refresh")
            yield feed, "\n".join([problem, textwrap.indent(terminal.table(rows), INDENT), cure])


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
    nodes, id = build.invocation.graph["nodes"], result["id"]
    node = nodes.get(_stopped_by(nodes, id) or id)
    if node is None or node["resource_type"] == "operation":
        return f"{id} failed. dbt's message says why."
    if node["resource_type"] == "test" and result["status"] == "fail":
        lines = [f"The test {node['name']} ({node['original_file_path']}) fails on {result['failures']:,} row(s)."]
        return "\n".join(filter(None, [*lines, " ".join(node["description"].split()), *_rows(engine, build, node)]))
    what = "failed"
    if id != node["unique_id"]:
        what = f"{'fails' if result['status'] == 'fail' else 'could not run'} its unit test {id.split('.')[3]}"
    lines = [f"The {node['resource_type']} {node['name']} ({node['original_file_path']}) {what}."]
    feed = node["config"]["meta"].get("weir_feed")
    lines += [f"Its SQL is made from the contract, {c.file}." for c in build.contracts if c.feed == feed]
    again = f"dbt build --select {node['name']}"
    return "\n".join([*lines, to_paste("dbt's message says why. To see it again", again)])


def warned_tests(engine: Engine, build: Build, results: list[dict[str, Any]]) -> dict[str, str]:
    """A sentence for each test that warned, by its name. Statistical tests have their findings instead."""
    graph, sentences = build.invocation.graph, {}
    for result in results:
        test = graph["nodes"].get(result["id"])
        if test and result["status"] == "warn" and not is_statistical(test):
            count, file = f"{result['failures'] or 0:,} row(s)", test["original_file_path"]
            found = f"The test in {file} finds {count}."
            if model := graph["nodes"].get(test.get("attached_node") or ""):
                place = ".".join(filter(None, [feed_of(graph, test) or model["name"], test.get("column_name")]))
                rule = (test.get("test_metadata") or test)["name"].replace("_", " ")
                found = f'In {place}, this build found {count} against the rule "{rule}", which only warns ({file}).'
            sentence = " ".join([found, *test["description"].split()])
            sentences[test["name"]] = "\n".join([sentence, *_rows(engine, build, test)])
    return sentences


def _rows(engine: Engine, build: Build, test: Mapping[str, Any]) -> list[str]:
    """The first rows that a test found, as a table, if it asks for that."""
    if not test["config"]["meta"].get("show_rows"):
        return []
    rows = engine.first_records(query := build.invocation.compiled_sql(test["unique_id"]), SHOWN_ROWS)
    personal = Personal(Lineage(engine.connection)).of_query(query, list(rows[0]) if rows else [])
    return [textwrap.indent(terminal.table(masked(rows, personal)), INDENT)]
