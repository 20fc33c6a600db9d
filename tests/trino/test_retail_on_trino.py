"""The retail warehouse through a troubled week. A build takes minutes, so each test carries on from the one before."""

import csv
import io

import pytest
from twins import Twins

from harness import Project

LEDGER = "ledger/ledger_2026-04-20.csv"


@pytest.fixture(scope="module")
def twins(tmp_path_factory, cluster):
    twins = Twins(Project.retail(tmp_path_factory.mktemp("retail"), with_sample=True), cluster)
    twins.both("run")
    twins.first_release = twins.published()
    return twins


def read(project, path):
    with (project.home / "inbox" / path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def deliver(project, path, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    project.deliver(path, text.getvalue().encode())


def deliver_late_and_corrected(project):
    """All in April, whose ledger is still open."""
    sales = read(project, "transactions/transactions_2026-04-08.csv")
    deliver(project, "transactions/transactions_2026-04-08.csv", sales[10:])
    corrected = [sale | {"amount": "7.77", "last_updated_at": "2026-04-11 09:00:00.000001"} for sale in sales[20:30]]
    moved = [sales[31] | {"ts": "2026-04-10 08:00:00", "last_updated_at": "2026-04-11 09:00:00"}]
    late = [sale | {"transaction_id": f"late-{number}"} for number, sale in enumerate(sales[40:70])]
    deliver(project, "transactions/transactions_2026-04-11.csv", corrected + moved + late)

    stores = read(project, "stores/stores_2026-01-01.csv")
    [store] = [store for store in stores if store["store_id"] == sales[50]["store_id"]]
    backdated = store | {"region": "Moved", "updated_at": "2026-02-10 00:00:00.123456"}
    deliver(project, "stores/stores_2026-04-13.csv", [backdated])
    deliver(project, "products/products_2026-04-06.csv", read(project, "products/products_2026-04-06.csv")[2:])
    deliver(project, "web_orders/2026-04-09.csv", read(project, "web_orders/2026-04-09.csv")[:-5])


def test_the_sample_is_the_same_on_both_engines(twins):
    marts, audit = twins.assert_same_marts(), twins.assert_same_audit()
    assert len(marts["fct_sales"]) > 15_000
    assert audit["quarantine"]
    assert twins.cluster.rows("select count(email) from marts.dim_customer") > [(0,)]
    assert ("email",) not in [row[:1] for row in twins.cluster.rows("describe published.dim_customer")]
    assert "has changed since the last green build" in twins.weir("run").output


def test_a_worker_killed_mid_build_leaves_the_marts_as_they_were(twins):
    deliver_late_and_corrected(twins.project)
    twins.run_and_kill_the_worker("transactions")
    assert "Readers still see release 000001" in twins.weir("status", expect=1).output
    assert twins.published() == twins.first_release


def test_a_failed_ledger_check_leaves_the_marts_as_they_were(twins):
    twins.project.deliver(LEDGER, "month,account,currency,amount\n2026-04,web,GBP,1.23\n")
    output = twins.both("run", expect=1).output
    assert "ledger_reconciles" in output.partition("Blocked by")[2]
    assert "1.23" in output.partition("Blocked by")[2]
    assert twins.published() == twins.first_release

    twins.weir("report")
    page = (twins.project.home / "trino/report.html").read_text()
    assert "ledger_reconciles" in page
    assert "is left out" not in page
    assert "was not read" not in page
    [(sales,)] = twins.cluster.rows("select count(*) from marts.fct_sales")
    assert f"{sales:,}" in page


def test_the_next_good_build_is_right(twins):
    twins.both("discard", LEDGER, "--reason", "April is still open")
    assert "Published release 000002" in twins.both("run").output
    marts = twins.assert_same_marts()
    twins.assert_same_audit()
    assert sum(sale[0].startswith("late-") for sale in marts["fct_sales"]) > 20
    assert any("Moved" in store for store in marts["dim_store"])


def test_a_rollback_shows_the_earlier_release_whole(twins):
    assert twins.published() != twins.first_release
    assert "Release 000001 is current" in twins.weir("rollback").output
    assert twins.published() == twins.first_release
