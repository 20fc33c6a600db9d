"""examples/covid on the real files, against Python's csv module."""

import csv
import shutil
from collections import Counter
from datetime import datetime

from harness import REPOSITORY, Project, shared_data

SPELLINGS = ("%m/%d/%y %H:%M", "%m/%d/%Y %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S")


def moment(text):
    for spelling in SPELLINGS:
        try:
            return datetime.strptime(text, spelling)
        except ValueError:
            continue
    raise AssertionError(text)


def lines(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        for row in csv.DictReader(stream):
            yield (
                datetime.strptime(file.stem, "%m-%d-%Y").date(),
                (row.get("Country/Region") or row["Country_Region"]).strip(),
                moment(row.get("Last Update") or row["Last_Update"]),
                int(row["Confirmed"]) if row["Confirmed"] else None,
                float(latitude) if (latitude := row.get("Latitude") or row.get("Lat")) else None,
            )


def test_three_headers_load_under_one_contract_and_a_correction_supersedes(tmp_path):
    data = shared_data("covid_daily")
    project = Project(tmp_path / "covid")
    made = shutil.ignore_patterns("data", ".weir", "dbt_packages", "target", "logs")
    shutil.copytree(REPOSITORY / "examples/covid", project.root, ignore=made)
    for file in (data / "daily").iterdir():
        project.deliver(f"daily_reports/{file.name}", file.read_bytes())
    totals = "select count(*), sum(confirmed) from daily_reports"
    project.weir("link")

    project.deliver("daily_reports/03-13-2020.csv", (data / "first_published/03-13-2020.csv").read_bytes())
    project.build()
    assert project.published(f"{totals} where report_date = '2020-03-13'") == [(223, 144_514)]

    project.deliver("daily_reports/03-13-2020.csv", (data / "daily/03-13-2020.csv").read_bytes())
    project.build()
    assert project.published(totals) == [(28_133, 7_589_882)]
    loaded = project.published(
        "select report_date, country_region, last_update, confirmed, latitude from daily_reports"
    )
    assert Counter(loaded) == Counter(line for file in (data / "daily").iterdir() for line in lines(file))
    statuses = project.rows("select status, count(*) from audit.deliveries group by status order by status")
    assert statuses == [("accepted", 66), ("superseded", 1)]
