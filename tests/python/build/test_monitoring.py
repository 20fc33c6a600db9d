"""The life of a finding. The tests are steps in one story, on five weeks of a chain whose Sundays are quiet."""

import json
import shutil
from datetime import date, timedelta

import numpy as np
import pytest

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("monitoring")

MONDAY = date(2026, 1, 5)
HOSTILE = "{{ 1+1 }}'); drop table x; --"
SHOPS = ("north", HOSTILE, "weekdays")
COLUMNS = {
    "id": "varchar",
    "sold_on": "date",
    "shop": ("varchar", "weir.missing_segment"),
    "amount": ("decimal(12, 2)", "not_null", "weir.scale_shift", rule("weir.value_anomaly", "warn", entity="shop")),
}
TESTS = ["weir.volume_anomaly", "weir.duplicate_rise", "weir.late_rise", "weir.spelling_change"]


def path(day):
    return f"sales/{MONDAY + timedelta(day)}.csv"


def sales(day, scale=1, without=None):
    rng, is_sunday = np.random.default_rng(day), day % 7 == 6
    return [
        f"{day}-{place}-{line},{MONDAY + timedelta(day)},{shop},{scale * rng.lognormal(2, 0.3):.2f}"
        for place, shop in enumerate(SHOPS[:2] if is_sunday else SHOPS)
        for line in range(rng.poisson(40 if is_sunday else 150))
        if shop != without
    ]


def deliver(project, day, rows):
    project.deliver(path(day), "\n".join(["id,sold_on,shop,amount", *rows, ""]))


def findings(project, condition="status <> 'resolved'"):
    query = f"select period - date '{MONDAY}', test, status from audit.findings where feed = 'sales' and {condition}"
    return sorted(set(project.rows(query)))


def checks(project):
    query = """
        select check_name, status from audit.checks inner join audit.runs using (run_id)
        where check_name like 'weir%stg_sales%' and run_number = (select max(run_number) from audit.runs)
    """
    return {name.removeprefix("weir_").partition("_stg")[0]: status for name, status in project.rows(query)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("monitoring"))
    project.add_monitored_feed("sales", COLUMNS, TESTS, key="id", event_time="sold_on")
    return project


def test_a_short_history_is_too_little_data_and_no_pass(project):
    for day in range(3):
        deliver(project, day, sales(day))
    assert "Too little data for 7 statistical" in project.build().output
    assert list(checks(project).values()) == ["skipped"] * 7
    assert project.published("select sum(checks_made) from quality_scorecard") == [(0,)]


def test_a_weekly_pattern_raises_nothing_and_only_new_days_are_profiled(project):
    for day in range(3, 28):
        deliver(project, day, sales(day))
    project.build()
    assert findings(project) == []
    assert list(checks(project).values()) == ["pass"] * 7
    assert sorted(project.parts("profile_sales").values()) == [1] * 3 + [2] * 25


def test_each_warning_is_raised_under_its_own_name(project):
    deliver(project, 28, sales(28)[::10])
    deliver(project, 29, sales(29) + sales(29)[:40] + ["x,2026-02-03,north,"])
    deliver(project, 30, [row.replace("2026-02-04", "4 Feb 2026") for row in sales(30)[30:]])
    deliver(project, 31, [*sales(31), *sales(30)[:30], "big,2026-02-05,north,45000"])
    output = project.build().output
    assert [finding[:2] for finding in findings(project)] == [
        (28, "value_anomaly"),
        (28, "volume_anomaly"),
        (29, "duplicate_rise"),
        (30, "late_rise"),
        (30, "spelling_change"),
        (31, "value_anomaly"),
    ]
    assert sorted(checks(project).values()) == ["pass"] * 2 + ["warn"] * 5
    assert "In sales, 2026-02-05: the total of amount for shop north is 46" in output
    assert project.published("select amount from sales where id = 'big'") == [(45_000,)]


def test_the_scorecard_holds_real_counts_and_is_published_as_json(project):
    scorecard = json.loads((project.home / "published/current/quality_scorecard.json").read_text())
    counts = {(row["day"], row["dimension"]): (row["rows_checked"], row["rows_failed"]) for row in scorecard}
    sent = len(sales(29)) + 41
    assert counts["2026-02-03", "completeness"] == (sent, 1)
    assert counts["2026-02-03", "validity"] == (sent, 0)
    assert counts["2026-02-03", "uniqueness"] == (sent - 1, 40)
    assert counts["2026-02-05", "timeliness"] == (len(sales(31)) + 31, 30)
    assert [row["score"] for row in scorecard if (row["day"], row["dimension"]) == ("2026-02-05", "accuracy")] == [0.5]
    assert project.published("select count(*) from quality_scorecard") == [(len(scorecard),)]


def test_a_warning_is_not_raised_again_and_stays_in_the_history(project):
    before, output = findings(project), project.build().output
    assert "No table changed" in output and "Warning" not in output
    assert findings(project, "raised_in = 3") == before


def test_a_shift_of_scale_and_a_missing_segment_block_until_accepted(project):
    deliver(project, 32, sales(32, scale=100))
    deliver(project, 33, sales(33, without=HOSTILE))
    deliver(project, 28, sales(28)[::9])  # A correction that is still wrong warns again.
    output = project.build(expect=1).output
    assert (28, "volume_anomaly", "warning") in findings(project, "raised_in = 5")
    assert (29, "duplicate_rise", "warning") in findings(project, "raised_in = 3")
    assert (checks(project)["volume_anomaly"], checks(project)["duplicate_rise"]) == ("warn", "pass")
    assert f"weir accept {path(32)} --reason" in output and f"no rows for shop {HOSTILE}," in output

    project.weir("accept", path(32), "--reason", "a real sale")
    deliver(project, 32, sales(32, scale=100)[::-1])  # The same data in other bytes stays accepted.
    project.build(expect=1)
    assert findings(project, "severity = 'error'") == [
        (32, "scale_shift", "accepted"),
        (33, "missing_segment", "blocking"),
    ]
    assert project.published("select max(sold_on) from sales") == [(MONDAY + timedelta(31),)]


def test_an_acceptance_does_not_cover_other_data_and_a_correction_resolves(project):
    deliver(project, 32, sales(32, scale=101))
    deliver(project, 33, sales(33))
    project.build(expect=1)
    assert findings(project, "severity = 'error'") == [
        (32, "scale_shift", "blocking"),
        (33, "missing_segment", "resolved"),
    ]


def test_a_history_of_builds_equals_one_build(project):
    """A correction moves a sale to another day, and a file is withdrawn."""
    deliver(project, 34, [*sales(34), f"0-0-0,{MONDAY + timedelta(34)},north,7.00"])
    project.weir("discard", path(10), "--reason", "a test file")
    project.weir("accept", path(32), "--reason", "a real sale")
    project.build()
    query = "select period, column_name, row_count, median, round(mean, 6) from audit.profiles order by all"
    incremental = project.rows(query), project.marts()

    shutil.move(project.home / "inbox", project.root / "inbox")
    shutil.rmtree(project.home)
    shutil.copytree(project.root / "inbox", project.home / "inbox", ignore=lambda *_: [path(10)[6:]])
    project.build(expect=1)
    project.weir("accept", path(32), "--reason", "a real sale")
    project.build()
    assert (project.rows(query), project.marts()) == incremental


def test_a_test_that_would_show_personal_values_is_refused(project):
    personal = ("varchar", "weir.missing_segment", {"meta": {"personal": True}})
    project.add_monitored_feed("sales", COLUMNS | {"shop": personal}, key="id", event_time="sold_on")
    output = project.build(expect=1).output
    assert "would show values of 'shop', which are personal" in output
    assert "north" not in output + str(project.rows("from audit.findings") + project.rows("from audit.frequent_values"))


def test_a_test_without_its_models_is_refused(project):
    project.add_feed("sales", COLUMNS, key="id", event_time="sold_on")
    (project.root / "models/monitor_sales.sql").unlink()
    assert "monitor_sales.sql, which holds {{ weir.monitor('sales') }}" in project.build(expect=1).output
