"""Random histories of each kind of feed against an oracle. A project carries many, each as a group of its own."""

import gzip
import json
import math
import random
import re
from collections import Counter

import feed_losses
import pytest
from feed_events import KINDS, History
from feed_oracle import FATES, Oracle

from harness import Project, rule, trials
from weir.ingest.landing.rereading import reread
from weir.state.decisions import decide
from weir.state.home import Home

pytestmark = pytest.mark.long

SEEDS = range(math.ceil(trials("FEED_HISTORIES", len(KINDS)) / len(KINDS)))
"""Each gives one history of every kind."""
SEEDS_PER_PROJECT = 2
PROJECTS = [SEEDS[first : first + SEEDS_PER_PROJECT] for first in SEEDS[::SEEDS_PER_PROJECT]]
BUILDS, UNRULY_BUILDS = 6, (2, 3)
"""Anything may happen before an unruly build. Before the others a person clears the way, and little else blocks it."""


def write_contract(project, feed):
    settings = {name: value for name, value in vars(feed.contract).items() if value}
    if "for_files" in settings:
        pattern = feed.contract.files
        settings["for_files"] = [{"files": name.under(pattern), "encoding": one} for name, one in settings["for_files"]]
    n = ["integer", *([rule("weir.in_range", max=settings.pop("max_n"))] if "max_n" in settings else [])]
    ref = [
        "integer",
        *([rule("relationships", to=f"ref('stg_{feed.parent.name}')", field="id")] if feed.parent else []),
    ]
    columns = {"id": "integer", "n": n, "changed": "date", "op": "varchar", "ref": ref, "city": "varchar"}
    limits = [
        rule(f"weir.{name}", ratio=settings.pop(name)) for name in ("max_reject_ratio", "max_loss") if name in settings
    ]
    group = (feed.parent or feed).name
    project.add_feed(feed.name, columns, limits, [feed.parent.name] if feed.parent else [], group, **settings)
    if feed.contract.key:
        project.write(f"models/history_{feed.name}.sql", f"{{{{ weir.history('{feed.name}') }}}}")


def act_out(project, history):
    """Do on disk what has happened in the history since the last build."""
    home = Home(project.home / "warehouse.duckdb")
    for feed, file, decision in history.unrecorded:
        if decision in ("reread", "keep"):
            reread(home, project.root, feed.name, keep=decision == "keep")
        else:
            decide(home, feed.path(file) if file else feed.name, file and file.revision, decision, "by the test")
    history.unrecorded.clear()
    for feed in history.feeds:
        write_contract(project, feed)
        wanted = {
            feed.path(file) + ".gz" * is_packed: gzip.compress(file.text.encode(), mtime=0)
            if is_packed
            else file.text.encode()
            for (_, is_packed), file in feed.inbox.items()
        }
        there = {f"{feed.name}/{file.name}": file.read_bytes() for file in (home.inbox / feed.name).glob("*")}
        for path in there.keys() - wanted.keys():
            (home.inbox / path).unlink()
        for path, content in wanted.items() - there.items():
            project.deliver(path, content)


def differ(what, found, expected):
    found, expected = Counter(found), Counter(expected)
    if found != expected:
        for who, rows in (("weir", found - expected), ("the oracle", expected - found)):
            yield f"{what}, only in {who}: " + "; ".join(sorted(" ".join(map(str, row)) for row in rows.elements()))


def compare_tables(connection, feed, oracle, has_history):
    def rows(query):
        return connection.execute(query).fetchall()

    counts = ", ".join(f"rows_{fate}" for fate in FATES)
    judged = rows(
        f"select path, revision, status, landed_at, {counts} from audit.deliveries where feed = '{feed.name}'"
    )
    files = {(feed.path(file), file.revision): file for file in feed.files}
    statuses = [(*name, oracle.status[file]) for name, file in files.items()]
    revisions = Counter()
    for file, _ in feed.packed:
        revisions[file.name] += 1
        status = "discarded" if oracle.status[file] == "discarded" else "duplicate"
        statuses.append((f"{feed.path(file)}.gz", revisions[file.name], status))
    if wrong := list(differ("statuses", [row[:3] for row in judged], statuses)):
        yield from wrong
        return
    live = ("accepted", "held")
    fates = [(*name, *oracle.counts(file)) for name, file in files.items() if oracle.status[file] in live]
    yield from differ(f"counts of {FATES}", [row[:2] + row[4:] for row in judged if row[2] in live], fates)
    staged = rows(f"select id, n, changed, op, ref, city, _is_stale from stg_{feed.name}")
    yield from differ("staging", staged, [(*record.row, record.is_stale) for record in oracle.staged])
    if has_history:
        versions = rows(
            f"select id, n, {'null' if feed.contract.latest_by else 'changed'}, op, ref, city, valid_from::timestamp, "
            f"valid_to::timestamp, is_current, is_deleted from history_{feed.name}"
        )
        yield from differ(
            "history", versions, oracle.history({files[row[:2]]: row[3] for row in judged if row[2] in live})
        )


def compare_questions(connection, record, history):
    for feed in history.feeds:
        asked = connection.execute("select kind, row_count from audit.questions where feed = ?", [feed.name]).fetchall()
        asked += [("reader", line) for line in record["blockers"] if f" of {feed.name} were read with another" in line]
        expected = {(kind,) for kind, about, _ in history.blockers() if about is feed and kind != "held"}
        if wrong := list(differ(f"questions about {feed.name}", {row[:1] for row in asked}, expected)):
            yield from wrong
            if then := history.published.get(feed):
                yield f"the oracle counts {feed_losses.counted(then, Oracle(feed))} lost, and weir asks {asked}"


def compare_release(project, record, feed, then, now, is_accepted):
    """Promise 6: the run's record has a fitting cause for each row that readers can no longer find."""
    yield from differ("published", project.published(f"from {feed.name}"), [one.row for one in now.staged])
    if then:
        said = {change["cause"] for change in record["changes"] if change["feed"] == feed.name}
        is_edited = then.contract != now.contract
        if is_edited != (feed.name in record["edited_contracts"]):
            yield f"edited_contracts is wrong about {feed.name}"
        if not is_accepted and feed_losses.needs_accepting(then, now, feed_losses.lost):
            yield f"{feed.name} lost {feed_losses.lost(then, now)} of {len(then.staged)} rows, and nobody accepted that"
        for row, causes in feed_losses.vanished(then, now).items():
            if not causes & said and not is_edited:
                yield f"{row} left {feed.name} as {causes}, and the run's record has only {said}"


def summary(result):
    """A build's output, without the line for each node."""
    return re.sub(r".* \d+ of \d+ (START|OK|PASS|SKIP) .*\n", "", result.output)


def build_and_compare(project, histories, *arguments):
    """Build, and return the result and what is wrong, by history."""
    before = set(project.home.glob("audit/*.json"))
    result = project.build(*arguments, expect=None)
    [record] = [json.loads(file.read_text()) for file in set(project.home.glob("audit/*.json")) - before]
    nodes = json.loads((project.root / "target/run_results.json").read_text())["results"]
    built = {node["unique_id"].split(".")[-1] for node in nodes if node["status"] == "success"}
    faults = {}
    with project.connect(read_only=True) as connection:
        for history in histories:
            wrong = []
            for feed in history.feeds:
                assert f"stg_{feed.name}" in built, summary(result)
                oracle = Oracle(feed)
                wrong += compare_tables(connection, feed, oracle, has_history=f"history_{feed.name}" in built)
                if then := history.blockers() and history.published.get(feed):
                    wrong += differ("held back", project.published(f"from {feed.name}"), [r.row for r in then.staged])
                elif not history.blockers() and "is_new_release" in record:
                    wrong += compare_release(
                        project, record, feed, history.published.get(feed), oracle, feed in history.accepted_losses
                    )
            if wrong := wrong or list(compare_questions(connection, record, history)):
                faults[history] = "\n".join([*history.log, f"-- build {history.build}:", *wrong])
    return result, faults


def abandon(project, history):
    """Take a history that has gone wrong out of the way, so that one run shows the faults of the others too."""
    for feed in history.feeds:
        for file in feed.files:
            decide(Home(project.home / "warehouse.duckdb"), feed.path(file), file.revision, "discard", "abandoned")


@pytest.mark.parametrize("seeds", PROJECTS, ids=lambda seeds: f"seed{seeds[0]}")
def test_any_history_of_any_kind_of_feed_gives_the_oracles_answer(tmp_path, seeds):
    project, reports = Project.empty(tmp_path), []
    histories = [History(f"{kind}_{seed}", kind, random.Random(f"{seed} {kind}")) for seed in seeds for kind in KINDS]

    def build(*arguments):
        is_blocked = any(history.blockers() for history in histories)
        result, faults = build_and_compare(project, histories, *arguments)
        assert faults or result.code == is_blocked, "\n\n".join([*reports, summary(result)])
        assert ("Nothing was published." in result.output) == all(history.blockers() for history in histories)
        for history, report in faults.items():
            reports.append(report)
            histories.remove(history)
            abandon(project, history)
        for history in histories:
            history.was_built(is_green=not history.blockers())
        return result

    number = 1
    while histories and (number <= BUILDS or any(history.blockers() for history in histories)):
        for history in histories:
            if number in UNRULY_BUILDS and not history.accepted_losses:
                history.live(may_block=True)
            elif history.blockers():
                history.mend()
            elif not history.accepted_losses:
                history.live(may_block=False)
            act_out(project, history)
        build()
        number += 1
    assert not reports, "\n\n".join(reports)

    marts = project.marts()
    assert "No table changed" in build("--full-refresh").output
    assert not reports, "\n\n".join(reports)
    assert project.marts() == marts
