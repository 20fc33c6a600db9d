"""Each kind of fault is found and named, and ordinary data raises nothing. One build serves every test."""

from datetime import date, datetime, time, timedelta

import duckdb
import numpy as np
import pytest

from harness import Project, rule
from weir.build.findings import of_run

pytestmark = pytest.mark.xdist_group("detection")

START = date(2025, 1, 6)
SHOPS = ["north", "south", "east"]
COLUMNS = {
    "sold_at": "timestamp",
    "shop": ("varchar", rule("weir.missing_segment", "warn"), "weir.segment_shift"),
    "payment": "varchar",
    "price": "double",
    "profit": "double",
    "weight": "double",
    "salary": ("double", {"meta": {"personal": True}}),
}
KINDS = "volume_anomaly scale_shift level_shift null_rise stuck_value new_values clock_shift repeated_period"
TESTS = [f"weir.{name}" for name in KINDS.split()]


def day(number):
    return START + timedelta(number)


def sales(number):
    """Quiet Sundays, a trend, a heavy tail, and a column with negatives and zeros."""
    rng = np.random.default_rng(number)
    return [
        {
            "sold_at": datetime.fromisoformat(str(day(number))) + timedelta(hours=int(rng.integers(6, 18))),
            "shop": rng.choice(SHOPS),
            "payment": rng.choice(["card", "cash"]),
            "price": round(rng.lognormal(2 + number / 300, 0.7), 2),
            "profit": round(rng.normal(1, 3)),
            "weight": round(rng.normal(900, 50)),
            "salary": 77_000 + rng.integers(999),
        }
        for _ in range(rng.poisson((130 if number % 7 == 6 else 300) + number))
    ]


def each(change, shop=None):
    return lambda rows, _: [row | change(row) if shop in (None, row.get("shop")) else row for row in rows]


def moved(**gap):
    return each(lambda row: {"sold_at": row["sold_at"] + timedelta(**gap)})


FAULTS = [
    (each(lambda row: {"price": row["price"] * 1000}), "scale_shift", "price is about"),
    (each(lambda row: {"profit": row["profit"] * 100}), "scale_shift", "profit is about"),
    (each(lambda row: {"weight": row["weight"] * 2.2}), "level_shift", "weight is about 2.2 times larger"),
    (lambda rows, _: rows[::2], "volume_anomaly", "rows, against about"),
    (each(lambda _: {"salary": ""}), "null_rise", "100% of rows have no salary, against 0%"),
    (each(lambda _: {"profit": 0}), "stuck_value", "profit is 0 in all"),
    (each(lambda _: {"payment": "cash"}), "stuck_value", 'payment is "cash" in all'),
    (lambda rows, _: [row for row in rows if row["shop"] != "east"], "missing_segment", "no rows for shop east"),
    (each(lambda _: {"shop": "North"}, "north"), "new_values", 'a new value of shop, such as "North"'),
    (each(lambda row: {"price": row["weight"], "weight": row["price"]}), "level_shift", "weight is about"),
    (each(lambda row: {"shop": row["payment"], "payment": row["shop"]}), "new_values", "a new value of payment"),
    (each(lambda row: {"price": row["price"] * 100}, "south"), "segment_shift", "price for shop south is about"),
    (lambda _, number: moved(days=1)(sales(number - 1), 0), "repeated_period", "the rows repeat those of"),
    (moved(hours=5), "clock_shift", "A clock may have moved"),
    (each(lambda row: {"price": -row["price"]}), "level_shift", "price has changed its sign: it is negative"),
    (
        each(lambda row: {"weight": -row["weight"]}, "east"),
        "segment_shift",
        "weight for shop east has changed its sign",
    ),
    (each(lambda _: {"weight": 0}, "north"), "segment_shift", "weight for shop north is 0 in all"),
]
PLANTED = {57 + 7 * place: fault for place, fault in enumerate(FAULTS)}
DAYS = max(PLANTED) + 7


def meters(number):
    """One in fifty is silent on any day. The six on the hill are one zone."""
    rng = np.random.default_rng(number)
    rows = [
        {"meter": f"m{n}", "zone": "hill" if n < 6 else "town", "at": time(8 + n % 12), "used": rng.lognormal(1, 0.2)}
        | {"bar": rng.normal(3, 0.1), "volts": rng.normal(9, 0.1)}
        for n in range(60)
        if rng.random() > 0.02
    ]
    if number in (4, 11):
        return [row | {"used": row["used"] * 1000} for row in rows]
    return [row for row in rows if (number, row["zone"]) != (40, "hill") and (number != 45 or row["at"].hour < 13)]


WEATHER = {
    30: each(lambda row: {"temp": row["temp"] * 1.8 + 32}),
    40: each(lambda _: {"area": ""}),
    50: each(lambda row: {"rain": row["rain"] * 100}),
    60: each(lambda row: {"wind": row["wind"] * (60 if row["area"] == "a" else 1), "bar": row["bar"] * 1.6}),
    61: each(lambda row: {"wind": row["wind"] * (30 if row["area"] == "b" else 1), "bar": row["bar"] / 4}),
    70: each(lambda row: {"wind": row["wind"] * (1000 if row["area"] == "a" else 1), "bar": row["bar"] * 1.6}),
    71: each(lambda row: {"wind": row["wind"] * {"a": 1000, "b": 30}.get(row["area"], 1), "bar": row["bar"] * 1.6}),
    72: each(lambda row: {"wind": row["wind"] * {"a": 1000, "b": 30}.get(row["area"], 1), "bar": row["bar"] * 4}),
    95: each(lambda row: {"temp": row["temp"] * 100}),
    100: each(lambda row: {"temp": row["temp"] * 1.8 + 32}),
    105: each(lambda row: {"temp": row["temp"] * (100 if row["area"] == "c" else 1)}),
    108: each(lambda row: {"rain": row["rain"] * 1000}),
}


def weather(number):
    """An autumn that turns to frost, and rain that varies tenfold."""
    rng = np.random.default_rng(number)
    temp, rain = 6 + 7 * np.cos(number / 30) + rng.normal(0, 1.5), rng.lognormal(1, 0.9)
    rows = [
        {"station": f"s{n}", "area": "abcdefgh"[n % 8], "temp": round(temp + n % 8 - 3.5 + rng.normal(), 1)}
        | {"rain": rain * rng.lognormal(0, 0.6), "wind": rng.lognormal(2, 0.2), "bar": rng.normal(1000, 5)}
        for n in range(40)
    ]
    return WEATHER[number](rows, number) if number in WEATHER else rows


def lines(rows):
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows), ""])


def add_days(project, feed, columns, tests, days, **settings):
    """One file, with the rows of each day in turn."""
    project.add_monitored_feed(feed, {"day": "date"} | columns, tests, files="all.csv", event_time="day", **settings)
    project.deliver(f"{feed}/all.csv", lines([{"day": day(n)} | row for n, rows in enumerate(days) for row in rows]))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project, rng = Project.empty(tmp_path_factory.mktemp("detection")), np.random.default_rng(0)
    days = [PLANTED[n][0](sales(n), n) if n in PLANTED else sales(n) for n in range(DAYS)]
    for feed, count in (("sales", DAYS), ("earlier", 80)):
        project.add_monitored_feed(feed, COLUMNS, TESTS, files="all.csv", event_time="sold_at")
        project.deliver(f"{feed}/all.csv", lines([row for rows in days[:count] for row in rows]))

    sizes = rng.lognormal(5, 1.5, 45)
    towns = [
        [
            dict.fromkeys(("used", "code", "calm"), size * rng.lognormal(0, 0.1) * (2.2 if n >= 30 else 1))
            | {"rain": round(rng.lognormal(0, 0.2) * wetness, 3), "snow": "0.01" if n == 35 else "0"}
            for size in sizes
        ]
        for n, wetness in enumerate([*rng.lognormal(0, 0.7, 39), 80])
    ]
    columns = dict.fromkeys(towns[0][0], "double") | {"rain": ("double", "weir.scale_shift")}
    tests = [rule("weir.level_shift", "warn", ignore=["code", "rain"]), "weir.spelling_change"]
    add_days(project, "towns", columns, tests, towns, calibration={"z": {"calm.level_shift": 500}})

    counts = [100 + n % 3 - 1 for n in range(21)] + [130, 100, 20, 100, 20]
    drift = rule("weir.drift", "warn", window=1, min_rows=50, reference={"from": str(START), "to": str(START)})
    shares = [50, 50, 76, 72, 76, 72, 76, 50, 76] + [50] * 17
    steady = [
        [{"kind": "ab"[n < share * count / 100]} for n in range(count)]
        for count, share in zip(counts, shares, strict=True)
    ]
    schedule = {"every": "day", "exceptions": [day(23)]}
    add_days(project, "steady", {"kind": ("varchar", drift)}, ["weir.volume_anomaly"], steady, schedule=schedule)

    tests = ["weir.volume_anomaly", rule("weir.scale_shift", "warn"), "weir.repeated_period"]
    project.add_monitored_feed("dumps", {"id": "varchar", "price": "double"}, tests, extract="full", key="id")
    for n in range(11):
        rows = [
            {"id": f"p{id}", "price": (10 + id) * (100 if n == 9 else 1)} for id in range(80 if n == 10 else 40 + n)
        ]
        project.deliver(f"dumps/{day(n)}.csv", lines(rows))

    segment = ("varchar", rule("weir.missing_segment", "warn"))
    columns = {"meter": segment, "zone": segment, "at": "time"} | dict.fromkeys(("used", "bar", "volts"), "double")
    days = [meters(n - (n >= 50 and n % 3 == 0)) for n in range(70)]
    add_days(project, "meters", columns, ["weir.scale_shift", "weir.clock_shift", "weir.repeated_period"], days)

    columns = {"station": ("varchar", "weir.segment_shift"), "area": (*segment, "weir.segment_shift")}
    columns |= dict.fromkeys(("temp", "rain", "wind", "bar"), "double")
    tests = ["weir.scale_shift", "weir.level_shift", "weir.null_rise"]
    add_days(project, "weather", columns, tests, map(weather, range(110)))

    project.build(expect=1)
    return project


def found(project, feed, columns="test, status"):
    return project.rows(f"""
        select period - date '{START}', {columns} from audit.verdicts
        where feed = '{feed}' and status in ('warning', 'ongoing', 'blocking') order by all
    """)


@pytest.mark.parametrize("number", PLANTED)
def test_a_fault_is_found_and_named(project, number):
    _, test, words = PLANTED[number]
    findings = found(project, "sales", "test, message")
    assert [message for *place, message in findings if place == [number, test] and words in message], findings


def test_no_other_day_warns_and_only_a_change_of_unit_blocks(project):
    findings = found(project, "sales")
    assert {number for number, *_ in findings} == set(PLANTED)
    assert {test for _, test, status in findings if status == "blocking"} == {"scale_shift"}
    checks = project.rows("select status from audit.checks where check_name like 'weir%stg_sales%' order by 1")
    assert checks == [("fail",)] + [("warn",)] * 9


def test_no_verdict_depends_on_much_later_periods(project):
    query = f"""
        select test, column_name, period, subject, status, round(score, 6), message from audit.verdicts
        where feed = '%s' and period < date '{day(80)}' and status <> 'too_little_data' order by all
    """
    assert project.rows(query % "sales") == project.rows(query % "earlier") != []


def test_tests_on_the_model_keep_only_counts_of_a_personal_column(project):
    measures = project.rows("select distinct measure from profile_sales where column_name = 'salary' order by 1")
    assert measures == [("distinct_values",), ("nulls",), ("row_count",)]


def test_a_lasting_factor_on_few_rows_warns_once(project):
    """Not on an ignored column or a calibrated one. Nor is a wet day a new unit, or 0.01 a new spelling of 0."""
    first, *later = found(project, "towns", "column_name, status")
    assert first == (30, "used", "warning")
    assert {finding[1:] for finding in later} == {("used", "ongoing")}


def meter_days(project, test):
    return [
        (number, *rest) for number, name, *rest in found(project, "meters", "test, subject, status") if name == test
    ]


def test_a_fault_in_the_first_week_blocks_and_its_right_peers_do_not(project):
    assert meter_days(project, "scale_shift") == [(4, None, "blocking")]


def test_a_small_steady_segment_is_missed_and_ordinary_dropouts_are_not(project):
    assert meter_days(project, "missing_segment") == [(40, "hill", "warning")]


def test_a_day_that_ends_early_is_found(project):
    assert meter_days(project, "clock_shift") == [(45, None, "warning")]


def test_a_day_sent_again_is_found_however_often_it_happens(project):
    assert [number for number, *_ in meter_days(project, "repeated_period")] == list(range(51, 70, 3))


def weather_days(project, test, column, words=""):
    findings = found(project, "weather", "test, column_name, status, message")
    return {n: status for n, *place, status, message in findings if place == [test, column] and words in message}


def test_only_the_same_finding_goes_on_without_a_warning(project):
    """Not one in the other direction, of another size, or in another segment, even beside a worse one."""
    assert weather_days(project, "level_shift", "bar") == dict.fromkeys((60, 61, 70, 72), "warning") | {71: "ongoing"}
    assert weather_days(project, "segment_shift", "wind", "area a") == {60: "warning", 70: "warning", 72: "ongoing"}
    assert weather_days(project, "segment_shift", "wind", "area b") == {61: "warning", 71: "warning"}


def test_a_new_unit_is_found_in_a_noisy_column_and_in_one_near_zero(project):
    assert weather_days(project, "scale_shift", "rain") == {108: "blocking"}
    assert weather_days(project, "level_shift", "rain") == {50: "warning", 108: "warning"}
    assert weather_days(project, "scale_shift", "temp") == {95: "blocking"}
    assert {30, 100} <= set(weather_days(project, "level_shift", "temp", "times larger"))
    assert 105 in weather_days(project, "segment_shift", "temp", "area c")


def test_frost_is_no_fault_and_an_empty_column_is_one_finding(project):
    findings = found(project, "weather", "test")
    assert {number for number, _ in findings} == set(WEATHER)
    assert [test for number, test in findings if number == 40] == ["null_rise"]


def test_the_findings_that_are_shown_first_differ_in_period_and_column():
    connection = duckdb.connect()
    connection.execute("""
        create schema audit;
        create table audit.findings as
        select *, 'f' as feed, 't' as test, '' as subject, '' as message, '' as path, 1 as raised_in from (
            values (9, 'a', 'x', 'warning'), (9, 'a', 'y', 'warning'), (8, 'a', 'x', 'warning'),
                (7, 'b', 'x', 'warning'), (1, 'a', 'z', 'blocking')
        ) as listed (period, column_name, check_name, status)
    """)
    assert [finding["period"] for finding in of_run(connection, 1)] == [1, 9, 7, 8, 9]


def test_a_steady_count_has_no_floor_and_a_quiet_day_is_not_judged(project):
    assert [number for number, test, _ in found(project, "steady") if test == "volume_anomaly"] == [21, 25]


def test_drift_that_hovers_at_its_limit_warns_again_only_after_a_calm(project):
    drifts = [(number, status) for number, test, status in found(project, "steady") if test == "drift"]
    assert drifts == [(2, "warning"), (4, "ongoing"), (6, "ongoing"), (8, "warning")]


def test_a_dump_is_compared_with_earlier_dumps(project):
    assert found(project, "dumps", "test") == [(9, "scale_shift"), (10, "volume_anomaly")]
