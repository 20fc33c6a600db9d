"""Statistical tests that are proposed from a feed's history, and whose limits are fitted to it."""

import random
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
import yaml

from harness import Project
from weir.contracts.propose.calibration import calibrating, editing, limits
from weir.contracts.propose.calibration.history import History, Score
from weir.contracts.propose.proposal import propose
from weir.contracts.propose.schedule import propose_schedule

pytestmark = pytest.mark.xdist_group("calibration")

DAYS = [date(2024, 1, 1) + timedelta(number) for number in range(100)]
HISTORY, OLD_FAULT, RESENT, NEW_FAULT, BUSY = 60, 30, 52, 66, (12, 23, 37, 48, 57, 69)


def sales(number, faults=(OLD_FAULT, RESENT, NEW_FAULT), factor=100):
    """More rows now and then, which is ordinary, and three days in the wrong unit."""
    chance, unit = random.Random(number), factor if number in faults else 1
    rows = (
        f"{DAYS[number]},{region},{chance.choice([3, 5, 900])},{row % 2},{unit * chance.uniform(8, 12):.2f},"
        f"u{row}@example.com\n"
        for row, region in enumerate(["north", "south", "west"] * (30 if number in BUSY else 18 + number % 5))
    )
    return "sold_on,region,till_id,paid,price,email\n" + "".join(rows)


def stock(number):
    return "sku,listed_on,weight\n" + "".join(f"k{n},{DAYS[n]},{n + number + 50}\n" for n in range(40 + number))


def written(folder, content, days):
    folder.mkdir(parents=True)
    for number in range(days):
        (folder / f"{DAYS[number]}.csv").write_text(content(number))
    return folder


def contract(project, feed):
    document = yaml.safe_load((project.root / f"models/staging/{feed}/{feed}.yml").read_text())
    return document["sources"][0]["tables"][0]["config"]["meta"], document["models"][0]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """`sales` is proposed from its history, and `young` from two days of the same. Later days are then built too."""
    root = tmp_path_factory.mktemp("calibration")
    project = Project.empty(root / "project")
    answers = ("--extract", "incremental", "--missing", "none")
    project.added = project.weir("add", "sales", written(root / "sales", sales, HISTORY), *answers).output
    project.weir("add", "young", written(root / "young", sales, 2), *answers)
    project.weir("add", "stock", written(root / "stock", stock, 15), "--extract", "full", "--key", "sku")
    project.build("--select", "+monitor_sales")  # The fault in its history does not block.
    for number in range(HISTORY, 72):
        project.deliver(f"sales/{DAYS[number]}.csv", sales(number))
    project.deliver(f"sales/{DAYS[RESENT]}.csv", sales(RESENT, factor=1000))
    project.deliver(f"sales/{DAYS[40]}.csv", sales(40, faults=[40]))
    for number in range(2, HISTORY):
        project.deliver(f"young/{DAYS[number]}.csv", sales(number, faults=()))
    project.dbt("run")
    return project


def findings(project, feed):
    query = f"select period, test, status from audit.findings where feed = '{feed}'"
    return {(DAYS.index(period), test, status) for period, test, status in project.rows(query)}


def test_ordinary_noise_is_quiet_where_the_default_limits_warn(project):
    assert {day for day, test, _ in findings(project, "young") if test == "volume_anomaly"} == set(BUSY[:-1])
    assert {day for day, _, _ in findings(project, "sales")} == {OLD_FAULT, 40, RESENT, NEW_FAULT}


def test_a_fault_in_the_history_only_warns_and_one_in_a_later_or_a_corrected_file_blocks(project):
    assert f"{DAYS[OLD_FAULT]} looks like a fault" in project.added
    found = {(day, status) for day, test, status in findings(project, "sales") if test == "scale_shift"}
    assert found == {(OLD_FAULT, "warning"), (40, "blocking"), (RESENT, "blocking"), (NEW_FAULT, "blocking")}


def test_segments_are_tested_and_codes_flags_and_personal_columns_are_not_measured(project):
    _, model = contract(project, "sales")
    assert {"weir.scale_shift": {"arguments": {"ignore": ["till_id", "paid"]}}} in model["data_tests"]
    tested = {column["name"] for column in model["columns"] if "missing_segment" in str(column.get("data_tests"))}
    assert tested == {"region", "till_id"}
    named = project.rows("select distinct column_name from audit.verdicts where feed = 'sales' and test like '%_shift'")
    assert {name for (name,) in named} - {None} == {"price"}


def test_every_proposed_test_can_run_and_dumps_are_compared_with_dumps(project):
    idle = "select feed, test from audit.verdicts group by feed, test, check_name having max(score) is null"
    assert project.rows(idle) == []
    sizes = "select observed from audit.verdicts where feed = 'stock' and test = 'volume_anomaly' order by period"
    assert project.rows(sizes)[-2:] == [(53,), (54,)]


def test_files_of_long_ago_are_not_overdue(project):
    assert project.rows("select distinct status from audit.schedule where feed = 'stock'") == [("arrived",)]


def test_calibrating_later_keeps_what_the_user_wrote(project):
    path = "models/staging/young/young.yml"
    project.edit(path, "- weir.null_rise\n", "- weir.null_rise: {arguments: {z: 2}}  # Agreed with the sender.\n")
    before = (project.root / path).read_text()
    shown = project.weir("calibrate", "young").output
    assert (project.root / path).read_text() == before and "+                volume_anomaly: " in shown

    project.weir("calibrate", "young", "--write")
    after = iter((project.root / path).read_text().splitlines())
    assert all(line in after for line in before.splitlines())
    settings, model = contract(project, "young")
    assert settings["calibration"] == {"periods": HISTORY, "z": contract(project, "sales")[0]["calibration"]["z"]}
    assert "weir.segment_shift" in str(model["columns"][1])

    project.edit(path, "      - weir.late_rise\n", "")
    assert "needs no change" in project.weir("calibrate", "young", "--write").output


def test_calibrating_cannot_wave_a_blocking_finding_through(project):
    assert f"A finding of {DAYS[40]} blocks sales" in project.weir("calibrate", "sales", expect=1).output


def proposed(folder, days):
    files = {file.name: file for file in sorted(written(folder / "sales", sales, days).iterdir())}
    return propose(files, {"files": "{date}.csv", "extract": "incremental", "missing": []})


def test_a_short_history_is_not_replayed(tmp_path, monkeypatch):
    monkeypatch.setattr(History, "__init__", None)
    proposal = proposed(tmp_path, 9)
    assert not proposal.monitoring.calibration and "weir calibrate" in "".join(proposal.notes)


def test_a_change_of_unit_before_the_replayed_periods_is_known_too(tmp_path, monkeypatch):
    monkeypatch.setattr(calibrating, "MOST_PERIODS", 14)
    [known] = yaml.safe_load("\n".join(proposed(tmp_path, 50).monitoring.calibration))["known"]
    assert known == {"period": DAYS[OLD_FAULT], "column": "price", "level": pytest.approx(1000, rel=0.05)}


def scores(name, peaks, blocks=False):
    return [Score(0, name, day, peaks.get(number, 1), 5, blocks) for number, day in enumerate(DAYS)]


@pytest.mark.parametrize(
    ("name", "peaks", "limit"),
    [
        ("a.level_shift", dict.fromkeys(range(20, 30), 7), None),  # One lasting fault.
        ("a.level_shift", dict.fromkeys(range(0, 99, 3), 9), None),  # A third of the days are faulty.
        ("a.level_shift", dict.fromkeys(range(30, 99, 2), 90) | {1: 8, 7: 7, 13: 6, 19: 5}, 8),  # And some are noisy.
        ("a.scale_shift", {10: 90, 30: 7}, 9),  # No ordinary day may block.
        ("a.clock_shift", dict.fromkeys(range(0, 99, 9), 7.5), 7),  # It may be unable to score more.
        ("repeated_period", dict.fromkeys(range(0, 99, 9), 6), None),
        ("a.null_rise", dict.fromkeys(range(0, 99, 9), 6), None),
    ],
)
def test_faults_raise_no_limit_and_noise_does(name, peaks, limit):
    assert limits.choose(scores(name, peaks, blocks="scale" in name)).get(name) == limit


@pytest.mark.parametrize(
    ("level", "accepted", "limit"), [(8, [], 9), (8, [DAYS[30]], None), (100, [], None), (0.001, [], None)]
)
def test_neither_an_accepted_period_nor_another_unit_raises_a_limit(level, accepted, limit):
    replayed = scores("a.scale_shift", {30: 7}, blocks=True)
    replayed[30] = replace(replayed[30], observed=level, expected=1)
    history = SimpleNamespace(sizes=DAYS, periods={"every": "day"}, scores=lambda *_: replayed)
    assert calibrating.calibrate(history, [], [], accepted).setting.get("z", {}).get("a.scale_shift") == limit


def test_each_finding_is_named_whether_a_raised_limit_hides_it_or_not():
    replayed = scores("volume_anomaly", {10: 90, 30: 8, 50: 8, 70: 8})
    z = limits.choose(replayed)
    [note] = calibrating.silenced(replayed, z)
    assert f"With z 10, volume_anomaly no longer finds {DAYS[30]}, {DAYS[50]}, {DAYS[70]}." in note
    assert calibrating.faults(replayed, z) == [f"{DAYS[10]} looks like a fault (volume_anomaly)."]


WORKDAYS = [day for day in DAYS[:28] if day.weekday() < 5]
MONTHS = [date(2024, month, 28) for month in range(1, 6)]


@pytest.mark.parametrize(
    ("days", "today", "schedule"),
    [
        (DAYS[:20], DAYS[20], {"every": "day"}),
        (DAYS[:20], DAYS[24], {"every": "day", "grace_days": 4}),
        (DAYS[:20], DAYS[99], {"every": "day", "until": DAYS[19]}),
        (WORKDAYS[:1] + WORKDAYS[2:], DAYS[26], {"every": "day", "exceptions": ["saturday", "sunday", DAYS[1]]}),
        (DAYS[2:37:7], DAYS[36], {"every": "week"}),
        (MONTHS, date(2024, 6, 11), {"every": "month", "grace_days": 10}),
        (DAYS[:5], DAYS[5], None),
        (DAYS[::3], DAYS[99], None),
    ],
)
def test_a_schedule_is_one_that_the_files_keep_to(days, today, schedule):
    assert propose_schedule(days, today, []) == schedule


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("m: {name: é}", "m: {name: é, data_tests: [new]}"),
        ("m:\n  tests: [a]  # mine\n", "m:\n  tests: [a, new]  # mine\n"),
        ("m:\n  data_tests: []\n", "m:\n  data_tests: [new]\n"),
        ("m:\n  data_tests:\n  x: 1\n", "m:\n  data_tests: [new]\n  x: 1\n"),
        ("m:\n  about: |\n    text\n# next\n", "m:\n  about: |\n    text\n  data_tests: [new]\n# next\n"),
        (
            "m:\n  tests:\n  - a:\n      b: 1  # why\n\n  # x\n",
            "m:\n  tests:\n  - a:\n      b: 1  # why\n  - new\n\n  # x\n",
        ),
    ],
)
def test_a_test_is_added_in_the_style_of_its_place(before, after):
    assert editing.with_test(before, ["m"], "new") == after


def test_a_setting_is_replaced_and_an_anchor_is_left_alone():
    text = "m:\n  c:\n    z: {a: 1}\n  # mine\n  d: 1\n"
    assert editing.with_setting(text, ["m"], "c", ["z:", "  b: 2"]) == text.replace("z: {a: 1}", "z:\n      b: 2")
    assert editing.with_setting("m: {d: 1}", ["m"], "c", ["z:", "  b: 2"]) == "m: {d: 1, c: {z: {b: 2}}}"
    with pytest.raises(editing.TangledError):
        editing.with_test("other: {tests: &shared [a]}\nm: {tests: *shared}", ["m"], "new")
