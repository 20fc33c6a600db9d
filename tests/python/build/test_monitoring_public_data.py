"""The web orders contract on a year of a real shop, with faults planted. test_online_retail has the clean year."""

import csv
import shutil
from decimal import Decimal

import pytest

from harness import REPOSITORY, Project, shared_data, trials

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("monitoring_public_data")]

DEAR, CUT, ABROAD = "2011-03-15", "2011-06-16", [f"2011-10-{day}" for day in (16, 17, 18, 19, 20, 21)]


def with_faults(day, rows):
    if day == DEAR:
        return [row | {"UnitPrice": Decimal(row["UnitPrice"]) * 100} for row in rows]
    if day == CUT:
        return rows[: len(rows) // 10]
    return [row for row in rows if row["Country"] != "United Kingdom"]


def web_shop(root):
    project = Project.empty(root)
    shutil.copytree(REPOSITORY / "models/staging/web/web_orders", project.root / "models")
    shutil.copytree(shared_data("online_retail"), project.home / "inbox/web_orders", copy_function=shutil.copyfile)
    return project


def test_three_planted_faults_are_each_caught(tmp_path):
    project = web_shop(tmp_path)
    for day in (DEAR, CUT, *ABROAD):
        file = project.home / f"inbox/web_orders/{day}.csv"
        rows = list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))
        with file.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(with_faults(day, rows))

    project.build(expect=1)
    found = "select cast(period as varchar), test, subject from audit.findings where status = '{}' order by 1"
    missing = [(day, "missing_segment", "United Kingdom") for day in ABROAD]
    assert project.rows(found.format("blocking")) == [(DEAR, "scale_shift", None), *missing]
    assert (CUT, "volume_anomaly", None) in project.rows(found.format("warning"))


PLANTED_IN_PROFILE = {
    "scale_shift": "set value = value + 2 where measure = 'log_mean' and column_name = 'unit_price'",
    "volume_anomaly": "set value = floor(value / 10) where measure = 'row_count' and column_name = ''",
    "missing_segment": """
        set value = value - (
            select value from profile_web_orders as home
            where home.period = profile.period and home.measure = 'category' and home.label = 'United Kingdom'
        )
        where ((measure = 'row_count' and column_name = '') or (measure = 'category' and label = 'United Kingdom'))
    """,
}


@pytest.mark.skipif(not trials("SWEEP", 0), reason="set WEIR_SWEEP=1 to plant each fault on every day in turn")
def test_the_faults_are_caught_whatever_the_day(tmp_path):
    """The profile is edited as the fault would change it, on days too far apart to share a baseline."""
    project = web_shop(tmp_path)
    project.build()
    monitor = (project.root / "target/compiled/trial/models/monitor_web_orders.sql").read_text()
    with project.connect() as connection:
        for test, change in PLANTED_IN_PROFILE.items():
            statuses = []
            for offset in range(70):
                chosen = f"(period - date '2010-12-01') % 70 = {offset}"
                connection.execute(f"begin; update profile_web_orders as profile {change} and {chosen}")
                own = f"test = '{test}' and subject in ('', 'United Kingdom') and {chosen}"
                statuses += [row[0] for row in connection.sql(f"select status from ({monitor}) where {own}").fetchall()]
                connection.rollback()
            caught, missed = statuses.count("warning") + statuses.count("blocking"), statuses.count("pass")
            print(f"{test}: {caught} caught, {missed} missed, {statuses.count('too_little_data')} with too little data")
            assert caught >= 0.9 * (caught + missed) > 0
