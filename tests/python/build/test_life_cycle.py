"""What happens to deliveries from one build to the next."""

import json
import os
import shutil
from datetime import UTC, date, datetime, timedelta

import pytest

from harness import Project, rule

COLUMNS = {"id": "integer", "amount": "decimal(8, 2)"}


@pytest.fixture
def project(tmp_path):
    return Project.empty(tmp_path)


def statuses(project, feed):
    query = f"select status from audit.deliveries where feed = '{feed}' order by path, revision"
    return [status for (status,) in project.rows(query)]


def table(project, feed):
    return project.published(f"from {feed} order by all")


def test_new_bytes_at_a_path_mean_what_the_contract_says(project):
    feeds = {
        "dated": {"key": "id"},
        "merged": {"key": "id", "files": "export.csv"},
        "appended": {"files": "export.csv", "when_overwritten": "append"},
        "replaced": {"files": "export.csv", "when_overwritten": "replace"},
        "whole": {"extract": "full", "files": "export.csv"},
    }
    for feed, settings in feeds.items():
        project.add_feed(feed, COLUMNS, **settings)

    def send(content):
        for feed in feeds:
            project.deliver(f"{feed}/{'2024-01-01.csv' if feed == 'dated' else 'export.csv'}", content)
        project.build()
        return {feed: table(project, feed) for feed in feeds}

    first, second = [(1, 1), (2, 2)], [(2, 20), (3, 30)]
    send("id,amount\n1,1\n2,2\n")
    assert send("id,amount\n2,20\n3,30\n") == {
        "dated": second,
        "merged": [(1, 1), *second],
        "appended": first + second,
        "replaced": second,
        "whole": second,
    }
    assert send("id,amount\n1,1\n2,2\n") == {
        "dated": first,
        "merged": [*first, (3, 30)],
        "appended": first + second,
        "replaced": first,
        "whole": first,
    }
    assert statuses(project, "dated") == ["superseded", "superseded", "accepted"]
    assert statuses(project, "appended") == ["duplicate", "accepted", "accepted"]


def test_arrival_order_decides_nothing(project):
    project.add_feed("keyed", COLUMNS | {"version": "integer"}, key="id", latest_by="version")
    project.add_feed("whole", COLUMNS, extract="full")
    project.add_feed("copies", COLUMNS, when_repeated="ignore")
    project.deliver("keyed/2024-01-02.csv", "id,amount,version\n1,2,5\n2,2,5\n3,2,5\n")
    project.deliver("whole/2024-01-02.csv", "id,amount\n2,2\n")
    project.deliver("copies/2024-01-02.csv", "id,amount\n1,1\n")
    project.build()
    project.deliver("keyed/2024-01-01.csv", "id,amount,version\n1,1,4\n2,1,5\n3,1,6\n")
    project.deliver("whole/2024-01-01.csv", "id,amount\n1,1\n")
    project.deliver("copies/2024-01-01.csv", "id,amount\n1,1\n")
    project.build()
    assert table(project, "keyed") == [(1, 2, 5), (2, 2, 5), (3, 1, 6)]
    assert table(project, "whole") == [(2, 2)]
    assert table(project, "copies") == [(1, 1)]
    assert statuses(project, "copies") == ["accepted", "duplicate"]

    for path in ("keyed/2024-01-02.csv", "whole/2024-01-02.csv", "data/inbox/copies/2024-01-01.csv"):
        project.weir("discard", path, "--reason", "sent by mistake")
    project.build()
    assert table(project, "keyed") == [(1, 1, 4), (2, 1, 5), (3, 1, 6)]
    assert table(project, "whole") == [(1, 1)]
    assert project.rows("from copies") == []
    assert statuses(project, "copies") == ["discarded", "discarded"]

    project.weir("accept", "keyed/2024-01-02.csv", "--reason", "right after all")
    project.build()
    project.add_feed("keyed", COLUMNS | {"version": "integer"}, key="id")
    project.build()
    assert table(project, "keyed") == [(1, 2, 5), (2, 2, 5), (3, 2, 5)]


def test_each_way_of_clearing_a_held_or_refused_file(project):
    project.add_feed("a", COLUMNS)
    project.add_feed("undated", COLUMNS, files="export.csv")
    project.add_feed("latin", {"name": "varchar"})
    project.deliver("a/2024-01-01.csv", "id,amount\n1,1\n")
    project.deliver("undated/export.csv", "id,amount\n1,1\n")
    project.build()

    project.deliver("a/2024-01-02.csv", "id,amount\n2,2\nx,x\n")
    project.deliver("a/2024-01-03.csv", "id,total\n3,3\n")
    project.deliver("a/2024-01-04.csv", 'id,amount\n4,"4\n')
    project.deliver("a/2024-01-05.csv", b"\x00\xff\xfe")
    project.deliver("undated/export.csv", "id,amount\n2,2\n")
    project.deliver("latin/2024-01-01.csv", "name\ncafé\n".encode("cp1252"))
    output = project.build(expect=1).output
    assert "a/2024-01-04.csv is refused" in output
    assert "Set when_overwritten" in output
    assert "Readers still see release 000001" in project.weir("status", expect=1).output
    assert table(project, "a") == [(1, 1)]
    assert "no rows to accept" in project.weir("accept", "a/2024-01-05.csv", "--reason", "x", expect=1).output
    assert "has not been landed" in project.weir("accept", "a/nothing.csv", "--reason", "x", expect=1).output

    project.weir("accept", "a/2024-01-02.csv", "--reason", "it's {{ fine }}")
    project.add_feed("a", COLUMNS | {"amount": ("decimal(8, 2)", {"meta": {"aliases": "total"}})})
    (project.home / "inbox/a/2024-01-03.csv").unlink()
    project.deliver("a/2024-01-04.csv", "id,amount\n4,4\n")
    project.weir("discard", "a/2024-01-05.csv", "--reason", "not a table")
    project.add_feed("undated", COLUMNS, files="export.csv", when_overwritten="append")
    project.add_feed("latin", {"name": "varchar"}, encoding="cp1252")
    project.build()
    assert table(project, "a") == [(1, 1), (2, 2), (3, 3), (4, 4)]
    assert table(project, "undated") == [(1, 1), (2, 2)]
    assert table(project, "latin") == [("café",)]
    assert project.rows("select reason from audit.deliveries where path = 'a/2024-01-02.csv'") == [("it's {{ fine }}",)]

    # A wrong setting refuses a file that was read before. Putting it back needs no file.
    project.add_feed("latin", {"name": "varchar"})
    project.build(expect=1)
    project.weir("reread", "latin")
    assert "the text is not utf-8" in project.build(expect=1).output
    shutil.rmtree(project.home / "inbox")
    project.add_feed("latin", {"name": "varchar"}, encoding="cp1252")
    assert "No table changed" in project.build().output


def test_quarantine_follows_references_rules_and_macros(project):
    def contract(limit):
        lenient = [rule("weir.max_reject_ratio", ratio=1), rule("weir.max_loss", ratio=1)]
        reference = rule("relationships", to="ref('stg_parents')", field="id")
        columns = {"id": ("integer", reference), "amount": ("decimal(8, 2)", rule("weir.in_range", max=limit), "fine")}
        project.add_feed("children", columns, lenient, ["parents"])

    macro = "{% test fine(model, column_name) %}{{ weir.row_rule(model, column_name ~ ' <> 0', 'no') }}{% endtest %}"
    project.write("macros/fine.sql", macro)
    project.add_feed("parents", {"id": "integer"})
    contract(limit=10)
    project.deliver("parents/2024-01-01.csv", "id\n1\n")
    project.deliver("children/2024-01-01.csv", "id,amount\n1,1\n1,50\n")
    project.deliver("children/2024-01-02.csv", "id,amount\n2,2\n")
    project.build()
    assert table(project, "children") == [(1, 1)]

    project.deliver("parents/2024-01-02.csv", "id\n2\n")
    project.build()
    assert table(project, "children") == [(1, 1), (2, 2)]
    assert project.rows("select amount, _built_in from stg_children order by 1") == [(1, 1), (2, 2)]

    contract(limit=100)
    assert "only a whole dbt build publishes" in project.build("--select", "+stg_children").output
    assert table(project, "children") == [(1, 1), (2, 2)]
    project.deliver("parents/2024-01-02.csv", "id\n3\n")
    project.build()
    assert table(project, "children") == [(1, 1), (1, 50)]

    project.edit("macros/fine.sql", "<> 0", "<> 1")
    project.build()
    assert table(project, "children") == [(1, 50)]


def test_a_fact_follows_its_rows_from_date_to_date(project):
    project.add_feed("events", COLUMNS | {"day": "date"}, key="id", event_time="day", late_after_days=1)
    fact = """
        {{ weir.incremental_by_date('day', rows='stg_events') }} {{ config(meta={'publish': true}) }}
        select id, amount * 1 as amount, day, _is_late as is_late from {{ ref('stg_events') }}
        where {{ weir.is_pending('day') }}
    """
    project.write("models/fact.sql", fact)

    def folders():
        return sorted(folder.name[4:] for folder in (project.home / "published/current/fact").iterdir())

    project.deliver("events/2024-01-02.csv", "id,amount,day\n1,1,2024-01-01\n2,2,2024-01-02\n")
    project.build()
    untouched = (project.home / "published/current/fact/day=2024-01-02/data.parquet").stat().st_ino
    project.deliver("events/2024-06-01.csv", "id,amount,day\n1,1,2020-02-02\n3,3,\n")
    project.build()
    assert folders() == ["2020-02-02", "2024-01-02", "__HIVE_DEFAULT_PARTITION__"]
    assert (project.home / "published/current/fact/day=2024-01-02/data.parquet").stat().st_ino == untouched
    assert project.published("select id, is_late from fact order by id") == [(1, True), (2, False), (3, False)]
    assert project.rows("select complete_through from audit.watermarks") == [(date(2024, 5, 31),)]

    with project.connect() as connection:
        connection.execute("update screened_events set amount = 7")
    output = project.weir("backfill", "events", "--from", "2024-01-02", "--to", "2024-01-31").output
    assert output.splitlines()[-1].split() == ["total", "amount", "7.00", "2.00"]
    assert "no feed 'nope'" in project.weir("backfill", "nope", "--from=2024-01-01", "--to=2024-01-01", expect=1).output

    project.edit("models/fact.sql", "* 1 as amount", "* 10 as amount, 'new' as note")
    project.build()
    assert project.published("select amount, note from fact where id = 2") == [(20, "new")]


def test_the_schedule_reports_what_did_not_arrive(project):
    schedule = {"every": "day", "exceptions": ["saturday", date(2024, 1, 3)], "until": date(2024, 1, 8)}
    project.add_feed("daily", COLUMNS, schedule=schedule)
    project.add_feed("monthly", COLUMNS, schedule={"every": "month", "severity": "error"})
    for feed in ("daily", "monthly"):
        freshness = "loaded_at_query: '{{ weir.fresh_until(source_node) }}'\n      freshness: {error_after: "
        project.edit(
            f"models/{feed}.yml",
            "  meta:\n        files",
            f"  {freshness}{{count: 1, period: day}}}}\n      meta:\n        files",
        )
    today = datetime.now(UTC).date()
    last_month = today.replace(day=1) - timedelta(days=1)
    for number, path in enumerate(
        ["daily/2024-01-01", "daily/2024-01-05", f"monthly/{last_month - timedelta(days=31)}"]
    ):
        project.deliver(f"{path}.csv", f"id,amount\n{number},1\n")
    project.deliver(f"monthly/{last_month - timedelta(days=200)}.csv", "id,amount\n7,1\n")
    output = project.build(expect=1).output
    assert "daily has no file for 2024-01-02, 2024-01-04." in output
    assert "overdue for daily from 2024-01-07" in output
    assert "- monthly: no file for" in output
    assert "- daily" not in output

    project.deliver(f"monthly/{today}.csv", "id,amount\n8,1\n")
    project.edit("models/monthly.yml", "severity: error", "severity: warn")
    project.build()
    project.dbt("source", "freshness", expect=1)
    results = json.loads((project.root / "target/sources.json").read_text())["results"]
    assert {r["unique_id"].split(".")[-1]: r["status"] for r in results} == {"daily": "error", "monthly": "pass"}


def test_weir_run_builds_only_when_something_changed(project):
    def built():
        return "Running with dbt" in project.weir("run").output

    project.add_feed("a", COLUMNS, schedule={"every": "day"})
    today = datetime.now(UTC).date()
    file = project.deliver(f"a/{today}.csv", "id,amount\n1,1\n")
    project.build()
    assert not built()

    # The same size and modification time, as some copying tools leave them.
    times = file.stat()
    file.write_text("id,amount\n1,2\n")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert built()
    assert table(project, "a") == [(1, 2)]
    assert not built()

    project.weir("rollback")
    assert table(project, "a") == [(1, 1)]
    assert not built()

    note = project.home / ".last_green_build.json"
    green = note.read_text()
    assert json.loads(green)["next_deadline"] == str(today + timedelta(days=3))
    for change in (
        lambda: note.write_text(green.replace(str(today + timedelta(days=3)), str(today))),
        lambda: project.weir("accept", f"a/{today}.csv", "--reason", "seen"),
        lambda: project.edit("models/a.sql", "select", "select distinct"),
    ):
        note.write_text(green)
        assert "has changed since" not in project.weir("status").output
        change()
        assert "has changed since" in project.weir("status").output


def test_a_build_refuses_what_would_harm_the_warehouse(project):
    project.add_feed("a", COLUMNS)
    project.build("--empty")
    project.deliver("a/2024-01-01.csv", "id,amount\n1,1\n")
    project.build()
    for command in (["build", "--empty"], ["run", "--sample", "1 day"]):
        assert "would cut down the tables" in project.dbt(*command, expect=1).output
    assert project.rows("select id from a") == [(1,)]

    project.deliver("a/2024-01-02.csv", "id,amount\n2,2\n")
    project.dbt("compile")
    project.dbt("test")
    assert project.rows("select count(*) from raw.a") == [(1,)]

    with project.connect() as connection:
        assert "Another build, or another program" in project.build(expect=2).output
        assert "Another build" in project.weir("discard", "a/2024-01-01.csv", "--reason", "x", expect=1).output
        project.weir("status")
        connection.execute("update raw._format set version = version + 1")
    assert "Upgrade weir" in project.build(expect=2).output
