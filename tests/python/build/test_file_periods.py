"""The days that each file holds and is known from, as read from names, rows and landing times."""

import gzip
from datetime import date

from landing_clock import let_clock_be_set

from harness import Project

# A feed's settings, and for each file the times of its rows, then its first day, last complete day and first known day.
PERIOD_CASES = {
    "alone": ({}, {"2025-03-01": (["03-02", "03-31"], "03-01 03-31 04-01")}),
    "month_after": (
        {"schedule": {"every": "month"}},
        {
            "2025-04-02": (["03-01", "03-31"], "03-03 03-31 04-03"),
            "2025-05-06": (["04-01", "04-30"], "04-01 04-30 05-07"),
            "2025-07-01": (["06-01", "06-30"], "06-02 06-30 07-02"),
        },
    ),
    "month_ends": (
        {"event_time": None},
        {"2025-02-28": (["02-10"], "02-01 02-28 03-01"), "2025-03-31": (["03-10"], "03-01 03-31 04-01")},
    ),
    "day_before": (
        {"schedule": {"every": "day", "exceptions": ["saturday", "sunday"]}},
        {
            "2025-03-04": (["03-03"], "03-03 03-03 03-05"),
            "2025-03-06": (["03-02", "03-05"], "03-05 03-05 03-07"),
            "2025-03-07": (["03-06"], "03-06 03-06 03-08"),
            "2025-03-10": (["03-07", "03-09"], "03-07 03-09 03-11"),
        },
    ),
    "empty": (
        {"schedule": {"every": "day", "exceptions": ["2025-03-04"]}},
        {
            "2025-03-01": (["03-01"], "03-01 03-01 03-02"),
            "2025-03-02": ([], "03-02 03-01 03-03"),
            "2025-03-03": (["03-03"], "03-03 03-03 03-04"),
            "2025-03-04": ([], "03-04 03-04 03-05"),
        },
    ),
    "short_week": (
        {},
        {
            "2025-03-10": (["03-03", "03-09"], "03-04 03-09 03-11"),
            "2025-03-17": (["03-10", "03-13"], "03-10 03-12 03-18"),
            "2025-03-24": (["03-17", "03-23"], "03-18 03-23 03-25"),
        },
    ),
    "first_working_day": (
        {},
        {
            "2025-02-03": (["01-01", "01-31"], "01-04 01-31 02-04"),
            "2025-03-03": (["02-01", "02-28"], "02-01 02-28 03-04"),
            "2025-04-01": (["03-01", "03-31"], "03-01 03-31 04-02"),
        },
    ),
    "hourly": (
        {"files": "{date:%Y-%m-%d_%H}.csv", "time_zone": "Asia/Tokyo"},
        {"2025-03-01_09": (["03-01"], "03-01 02-28 03-02"), "2025-03-01_20": (["03-02"], "03-01 02-28 03-03")},
    ),
}
TWO_ZONES = """
    {{ config(materialized='table') }}
    with tokyo as ({{ weir.known_rows('hourly') }}), utc as ({{ weir.known_rows('empty') }}),
    cutoffs as (select 1 as fee, KIND '2025-03-04' as as_of)
    select count(seen) from {{ weir.point_in_time('cutoffs', 'tokyo', 'fee', 'seen', days=3, feed='hourly') }}
    union all
    select count(seen) from {{ weir.point_in_time('cutoffs', 'utc', 'fee', 'seen', feed='empty') }}
    order by 1
"""
TWO_FEEDS = """
    with one as ({{ weir.known_rows('empty') }}), other as ({{ weir.known_rows('month_after') }}),
    events as (from one union all from other),
    cutoffs as (
        select 1 as fee, ('2025-' || day)::date as as_of, date '2025-06-09' as mark
        from unnest(['01-10', '03-02', '03-03', '04-10', '05-10', '06-10']) as days (day)
    )
    select distinct as_of from {{ weir.label_window('cutoffs', 'events', 'fee', 'seen', days=1, watermark='mark') }}
"""


def test_periods_are_read_from_names_and_rows(tmp_path):
    project = Project.empty(tmp_path)
    for feed, (settings, files) in PERIOD_CASES.items():
        settings = {name: value for name, value in ({"event_time": "seen"} | settings).items() if value}
        project.add_feed(feed, {"seen": "timestamp", "fee": "integer"}, **settings)
        for name, (days, _) in files.items():
            project.deliver(f"{feed}/{name}.csv", "seen,fee\n" + "".join(f"2025-{day} 03:00,€1\n" for day in days))
    # An earlier version is still screened, and must not set the currency for the one that corrects it.
    project.deliver("month_ends/2025-02-28.csv", "seen,fee\n2025-02-10 03:00,£1\n")
    project.deliver("month_ends/2025-02-28.csv.gz", gzip.compress("seen,fee\n2025-02-10 03:00,€1\n".encode()))
    # March is sent while it runs and again once it is over. April has only begun.
    project.add_feed("running", {"id": "integer"}, files="{date:%Y-%m}.csv")
    project.deliver("running/2025-03.csv", "id\n1\n")
    project.deliver("running/2025-03.csv.gz", gzip.compress(b"id\n1\n2\n"))
    project.deliver("running/2025-04.csv", "id\n3\n")
    # A late copy sorts first, and so takes the place of a file that came on time.
    for feed, settings in {"copied": {}, "keyed": {"key": "id"}}.items():
        project.add_feed(feed, {"id": "integer"}, files="*{date}.csv", **settings)
        for name, id in {"2025-03-01": 1, "2025-03-02": 2, "2025-03-03": 3, "(copy) 2025-03-02": 2}.items():
            project.deliver(f"{feed}/{name}.csv", f"id\n{id}\n")
    let_clock_be_set(project)
    project.environment["LANDED_AT"] = (
        "case when path like '%(copy)%' then timestamp '2025-04-01' "
        "when feed in ('copied', 'keyed') then batch_date + 1 "
        "when path = 'running/2025-03.csv' then timestamp '2025-03-20' "
        "when feed = 'running' then timestamp '2025-04-02' else landed_at end"
    )
    project.write("models/cutoffs.sql", "{{ weir.cutoffs('running') }}")
    project.write("models/windows.sql", TWO_FEEDS)
    # A date starts at two instants in these feeds' zones, and a timestamp is one.
    for kind in ("date", "timestamp"):
        project.write(f"models/by_{kind}.sql", TWO_ZONES.replace("KIND", kind))
    output = project.dbt("run", expect=1).output
    assert "ERROR=1 " in output and "as_of is a date, which starts at different instants" in output
    assert project.rows("from by_timestamp") == [(1,), (2,)]
    assert project.rows("from cutoffs") == [(date(2025, 4, 2), True)]
    # 2 March has no rows in one feed, and May no file in the other. Neither has begun in January.
    assert project.rows("select strftime(as_of, '%m-%d') from windows order by 1") == [("03-03",), ("04-10",)]
    query = "select last_day, known_from from deliveries_running where status = 'accepted' order by path"
    assert project.rows(query) == [(date(2025, 3, 31), date(2025, 4, 2)), (date(2025, 4, 1), date(2025, 5, 1))]
    for feed in ("copied", "keyed"):
        query = f"select status, known_from from deliveries_{feed} where path like '%(copy)%'"
        assert project.rows(query) == [("accepted", date(2025, 3, 3))]
    for feed, (_, files) in PERIOD_CASES.items():
        query = f"select first_day, complete_through, known_from from deliveries_{feed} where status = 'accepted'"
        found = [" ".join(f"{day:%m-%d}" for day in row) for row in project.rows(query + " order by path")]
        assert found == [days for _, days in files.values()], feed
