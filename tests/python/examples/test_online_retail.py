"""A year of a real web shop's orders. The answers were computed with Python's csv and decimal."""

import csv
import random
import shutil
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

import pytest

from harness import Project, shared_data, trials

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("online_retail")]


@pytest.fixture(scope="module")
def files():
    return sorted(shared_data("online_retail").glob("*.csv"))


def deliver(project, files):
    (project.home / "inbox/web_orders").mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, project.home / "inbox/web_orders" / file.name)


@pytest.fixture(scope="module")
def year(tmp_path_factory, files):
    project = Project.retail(tmp_path_factory.mktemp("year"))
    deliver(project, files)
    project.build()
    return project


def test_the_year_is_published_less_its_two_negative_prices(year):
    counts = "select count(*), sum(rows_received), sum(rows_quarantined) from audit.deliveries"
    assert year.rows(counts) == [(305, 541_909, 2)]
    assert (
        year.rows("select rule, column_name, value from audit.quarantine") == [("range", "unit_price", "-11062.06")] * 2
    )
    assert year.published("select count(*), sum(amount) from fct_sales") == [(541_907, Decimal("9769872.054"))]
    assert year.published("select count(distinct customer_id) from dim_customer") == [(4_372,)]
    moves = "select country from dim_customer where customer_id = '12370' order by valid_from"
    assert year.published(moves) == [("Cyprus",), ("Austria",), ("Cyprus",)]
    assert year.rows("select count(*) from audit.schedule where status = 'missing'") == [(16,)]


def test_monitoring_is_quiet_on_a_healthy_year(year):
    [(days, blocking)] = year.rows("select count(distinct period), count_if(status <> 'warning') from audit.findings")
    assert 0 < days <= 0.05 * 305 and not blocking


def test_shuffled_groups_give_the_same_marts(year, files, tmp_path):
    project, groups = Project.retail(tmp_path), trials("GROUPS", 2)
    shuffled = random.Random(1).sample(files, len(files))
    for group in range(groups):
        deliver(project, shuffled[group::groups])
        project.build()
    assert project.marts() == year.marts()


def test_the_ledger_differs_by_what_is_in_quarantine(year, files):
    totals = defaultdict(Decimal)
    for file in files:
        with file.open(encoding="utf-8") as stream:
            totals[file.name[:7]] += sum(int(r["Quantity"]) * Decimal(r["UnitPrice"]) for r in csv.DictReader(stream))
    rows = [f"{month},web,GBP,{total.quantize(Decimal('0.01'), ROUND_HALF_UP)}\n" for month, total in totals.items()]
    year.deliver("ledger/ledger_2012-01-05.csv", "month,account,currency,amount\n" + "".join(rows))

    assert "22,124.12" in year.build(expect=1).output
    query = "select strftime(month, '%Y-%m'), variance, variance_in_quarantine from marts.fct_ledger_reconciliation"
    assert len(year.rows(query)) == 13
    assert year.rows(query + " where variance <> 0") == [("2011-08", Decimal("22124.12"), Decimal("22124.12"))]
    assert (year.home / "published/current").resolve().name == "000001"
    assert year.published("select count(ledger_amount) from fct_ledger_reconciliation") == [(0,)]
