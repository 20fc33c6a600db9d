"""The end of a build: publish if all is well, write the audit either way, and say what happened."""

from contextlib import suppress
from dataclasses import asdict, astuple
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from duckdb import DuckDBPyConnection as Connection

from weir.build import changes, findings, summary
from weir.build.blockers import blockers
from weir.build.checks import Check, delivery_checks, test_checks
from weir.build.marts import find_marts, withheld_columns
from weir.build.provenance import code_version, provenance
from weir.build.start import Build
from weir.dbt.invocation import say
from weir.engines.base import Engine
from weir.errors import WeirError
from weir.privacy.lineage import Lineage, Personal, record_models
from weir.publish.publisher import publish
from weir.publish.releases import current_release
from weir.state import idle, runs, warehouse
from weir.state.home import Home

Record = dict[str, Any]

STALE_RETRY = "A file, a decision, a source or the code has changed since the build that this retries. Run: dbt build"


def finish(engine: Engine, build: Build, results: list[Record]) -> None:
    """Raises WeirError if the build must fail for a reason that dbt has not seen."""
    connection, invocation = engine.connection, build.invocation
    if build.versions.records:
        build.versions.save(connection)
    if build.number is None or "empty" in invocation.parameters:
        return
    built = {result["id"]: invocation.compiled_sql(result["id"]) for result in results if result["status"] == "success"}
    record_models(connection, invocation.graph, built)

    record = _record(invocation.id, build.number, invocation.started_at) | {
        "command": invocation.command,
        "parameters": invocation.parameters,
        "code": code_version(invocation.project, build.code),
        "unmatched_files": build.inbox.unmatched,
        "unfinished_files": build.inbox.unfinished + build.inbox.cut_short,
        "missing_inbox": build.inbox.missing,
    }
    judged = set() if build.problem else findings.judged_checks(connection)
    checks = list(test_checks(build.invocation.graph, results, judged))
    if build.problem:
        record["blockers"] = [build.problem]
    else:
        staged = build.versions.staged_feeds()
        checks += [check for c in build.contracts for check in delivery_checks(connection, c, c.feed in staged)]
        record |= _findings(connection, build) | {"blockers": blockers(engine, build, results)}
        record["too_little_data"] = [c.check_name for c in checks if c.status == "skipped" and c.failures == 0]

    if not record["blockers"]:
        record["outcome"] = "partial"
        if _is_whole(build, results):
            record |= _publish(engine, build, record)
        elif invocation.is_retry and invocation.command == "build" and not invocation.parameters.get("select"):
            record |= {"outcome": "failed", "blockers": [STALE_RETRY]}
    _write(connection, build.home, record, checks)

    if build.problem:
        return
    say(summary.of_run(record))
    if record["blockers"] and not any(result["status"] in ("error", "fail") for result in results):
        raise WeirError("Nothing was published. The summary above says why, and so does: weir status")


def record_failure(home: Home, problem: str) -> None:
    """For a build that never reached its last hook. One that was kept out by another leaves the record to that one."""
    record = _record(str(uuid4()), None, datetime.now(UTC)) | {"blockers": [problem]}
    idle.forget(home)
    with (
        suppress(WeirError),
        warehouse.connect(home.warehouse if home.warehouse.exists() else ":memory:") as connection,
    ):
        if warehouse.format_of(connection):
            record["run_number"] = runs.begin(connection, record["run_id"], record["started_at"])
        _write(connection, home, record, [])


def _record(run_id: str, number: int | None, started_at: datetime) -> Record:
    empty: Record = {"parameters": {}, "changed_tables": [], "unmatched_files": [], "unfinished_files": []}
    code = {"weir": version("weir"), "project": "not read", "git": None}
    run = {"run_id": run_id, "run_number": number, "command": "build", "code": code, "started_at": started_at}
    return run | {"outcome": "failed", "release": None} | empty


def _findings(connection: Connection, build: Build) -> Record:
    files = """
        select * exclude (delivery_id, landed_in, landed_at), landed_in = $1 as is_new from audit.deliveries
        where landed_in = $1 or status in ('held', 'refused')
            or (status = 'accepted' and decision = 'accept' and rows_quarantined = rows_received and rows_received > 0)
        order by path, revision
    """
    earlier = _last_green(connection, build).get("contracts", {})
    return {
        "feeds": summary.feed_counts(connection),
        "files": warehouse.records(connection, files, build.number),
        "rules": warehouse.records(connection, "select * exclude (rule_id) from audit.rules order by feed, rule_id"),
        "changes": changes.of_run(connection, build.versions.staged_feeds()),
        "restated_files": changes.restated_files(connection),
        "contracts": build.code.contracts,
        "edited_contracts": [feed for feed, then in earlier.items() if build.code.contracts.get(feed, then) != then],
        "findings": findings.of_run(connection, build.number),
        "missing_deliveries": summary.missing_deliveries(connection),
    }


def _is_whole(build: Build, results: list[Record]) -> bool:
    """Every model and test ran or, after `dbt retry`, is as it would be if it had. Unit tests read no data."""
    nodes, ran = build.invocation.graph["nodes"], {result["id"] for result in results}
    left_out = {id for id in nodes.keys() - ran if id.startswith(("model.", "seed.", "snapshot.", "test."))}
    left_out = {id for id in left_out if nodes[id]["config"]["materialized"] != "ephemeral"}
    if build.invocation.is_retry:
        left_out = {id for id in left_out if not build.versions.is_current(id)}
    return build.invocation.command == "build" and not left_out and "sample" not in build.invocation.parameters


def _publish(engine: Engine, build: Build, record: Record) -> Record:
    connection = engine.connection
    personal, said = Personal(Lineage(connection)), {name: record[name] for name in ("changes", "edited_contracts")}
    try:
        marts = find_marts(connection, build.versions, personal)
        runs.rehearse(build.home, record)
        made_from, last_id = provenance(connection, build) | said, runs.last_release(connection)
        outcome = publish(engine.store, marts, made_from, marks=personal.marks, last_id=last_id)
    except WeirError as error:
        return {"outcome": "failed", "blockers": [str(error)]}
    changes.note_published(connection, build.invocation.id)
    if build.watch and "vars" not in build.invocation.parameters:
        deadline = warehouse.value(connection, "select min(overdue_on) from audit.schedule where status = 'awaited'")
        idle.remember(build.home, build.watch, deadline, build.versions.is_self_contained())
    withheld = withheld_columns(build.invocation.graph, personal)
    known = _last_green(connection, build).get("withheld_columns", {})
    return {
        "outcome": "published" if outcome.is_new else "unchanged",
        "release": outcome.release,
        "changed_tables": outcome.changed,
        **outcome.dropped,
        "removed_releases": outcome.removed,
        "exposed_pins": outcome.exposed,
        "withheld_columns": withheld,
        "newly_withheld": [column for column in withheld if column not in known],
    }


def _last_green(connection: Connection, build: Build) -> Record:
    query = "select max_by(run_id, run_number) from audit.runs where outcome in ('published', 'unchanged')"
    try:
        return runs.read(build.home, warehouse.value(connection, query))
    except OSError:
        return {}


def _write(connection: Connection, home: Home, record: Record, checks: list[Check]) -> None:
    record |= {"finished_at": datetime.now(UTC), "checks": [asdict(check) for check in checks]}
    if not record["release"] and (release := current_release(home.published)):
        record["release"] = release.id
    if record["run_number"]:
        with warehouse.transaction(connection):
            warehouse.insert(connection, "audit.checks", [(record["run_id"], *astuple(check)) for check in checks])
            connection.execute(
                "update audit.runs set finished_at = ?, outcome = ?, release_id = ? where run_number = ?",
                [record["finished_at"], record["outcome"], record["release"], record["run_number"]],
            )
    runs.write(home, record)
