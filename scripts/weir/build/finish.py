"""The end of a build: publish if all is well, write the audit either way, and say what happened."""

from dataclasses import asdict, astuple
from datetime import UTC, datetime
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build import code, findings, summary
from weir.build.blockers import blockers
from weir.build.checks import Check, delivery_checks, test_checks
from weir.build.marts import find_marts, withheld_columns
from weir.build.provenance import code_version, provenance
from weir.build.start import Build
from weir.dbt.invocation import compiled_sql, say
from weir.engines.base import Engine
from weir.errors import WeirError
from weir.privacy.lineage import Lineage, Personal, record_models
from weir.publish.publisher import publish
from weir.publish.releases import current_release
from weir.state import idle, runs, warehouse

Record = dict[str, Any]


def finish(engine: Engine, build: Build, results: list[Record]) -> None:
    """Raises WeirError if the build must fail for a reason that dbt has not seen."""
    if build.number is None or "empty" in build.invocation.parameters:
        return
    connection = engine.connection
    succeeded = {result["id"] for result in results if result["status"] == "success"}
    code.record(connection, {name: new for name, new in build.changed_code.items() if name in succeeded})
    record_models(connection, build.invocation.graph, compiled_sql(build.invocation, succeeded))

    record = _record(build)
    judged = set() if build.problem else findings.judged_checks(connection)
    checks = list(test_checks(build.invocation.graph, results, judged))
    if build.problem:
        record["blockers"] = [build.problem]
    else:
        checks += [check for contract in build.contracts for check in delivery_checks(connection, contract)]
        record |= _findings(connection, build) | {"blockers": blockers(engine, build, results)}
        record["too_little_data"] = [c.check_name for c in checks if c.status == "skipped" and c.failures == 0]

    if not record["blockers"]:
        record["outcome"] = "partial"
        if _is_whole(build, results):
            record |= _publish(engine, build)
    if record["outcome"] in ("failed", "partial") and (release := current_release(build.home.published)):
        record["release"] = release.id
    _write(connection, build, record, checks)

    if build.problem:
        return
    say(summary.of_run(record))
    if record["blockers"] and not any(result["status"] in ("error", "fail") for result in results):
        raise WeirError("Nothing was published. The summary above says why, and so does: weir status")


def _record(build: Build) -> Record:
    invocation = build.invocation
    return {
        "run_id": invocation.id,
        "run_number": build.number,
        "command": invocation.command,
        "parameters": invocation.parameters,
        "code": code_version(build),
        "started_at": invocation.started_at,
        "outcome": "failed",
        "release": None,
        "changed_tables": [],
        "unmatched_files": build.inbox.unmatched,
        "unfinished_files": build.inbox.unfinished,
    }


def _findings(connection: Connection, build: Build) -> Record:
    files = """
        select * exclude (delivery_id, landed_in, landed_at), landed_in = $1 as is_new from audit.deliveries
        where landed_in = $1 or status in ('held', 'refused') order by path, revision
    """
    return {
        "feeds": summary.feed_counts(connection),
        "files": warehouse.records(connection, files, build.number),
        "rules": warehouse.records(connection, "select * exclude (rule_id) from audit.rules order by feed, rule_id"),
        "findings": findings.of_run(connection, build.number),
        "missing_deliveries": summary.missing_deliveries(connection),
    }


def _is_whole(build: Build, results: list[Record]) -> bool:
    """Every node ran: neither a flag, a default selector nor `dbt retry` left one out."""
    nodes = build.invocation.graph["nodes"]
    expected = {
        name
        for name, node in nodes.items()
        if node["resource_type"] in (*code.BUILT, "test") and node["config"]["materialized"] != "ephemeral"
    }
    return build.invocation.is_whole_build and expected <= {result["id"] for result in results}


def _publish(engine: Engine, build: Build) -> Record:
    connection = engine.connection
    personal = Personal(Lineage(connection))
    try:
        marts = find_marts(connection, build.invocation.graph, personal)
        outcome = publish(engine.store, marts, provenance(connection, build), marks=personal.marks)
    except WeirError as error:
        return {"outcome": "failed", "blockers": [str(error)]}
    if build.watch and "vars" not in build.invocation.parameters:
        deadline = warehouse.value(connection, "select min(overdue_on) from audit.schedule where status = 'awaited'")
        idle.remember(build.home, build.watch, deadline)
    withheld = withheld_columns(build.invocation.graph, personal)
    known = _last_withheld(connection, build)
    return {
        "outcome": "published" if outcome.is_new else "unchanged",
        "release": outcome.release,
        "changed_tables": outcome.changed,
        "removed_releases": outcome.removed,
        "exposed_pins": outcome.exposed,
        "withheld_columns": withheld,
        "newly_withheld": [column for column in withheld if column not in known],
    }


def _last_withheld(connection: Connection, build: Build) -> dict[str, str]:
    query = "select max_by(run_id, run_number) from audit.runs where outcome in ('published', 'unchanged')"
    try:
        return dict(runs.read(build.home, warehouse.value(connection, query)).get("withheld_columns", {}))
    except FileNotFoundError:
        return {}


def _write(connection: Connection, build: Build, record: Record, checks: list[Check]) -> None:
    record |= {"finished_at": datetime.now(UTC), "checks": [asdict(check) for check in checks]}
    with warehouse.transaction(connection):
        warehouse.insert(connection, "audit.checks", [(record["run_id"], *astuple(check)) for check in checks])
        connection.execute(
            "update audit.runs set finished_at = ?, outcome = ?, release_id = ? where run_number = ?",
            [record["finished_at"], record["outcome"], record["release"], build.number],
        )
    runs.write(build.home, record)
