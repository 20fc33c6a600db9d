"""One small feed that starts on DuckDB and moves to Trino. Each test carries on from the one before."""

import shutil

import pytest
from twins import Twins

from harness import Project

COLUMNS = {"id": ("varchar", "unique"), "amount": "decimal(12,2)"}
HOSTILE = 'a, "b"; c\'s É\\'


def add_feed(project, columns):
    project.add_feed("sales", columns, key="id", ignored_columns=[HOSTILE, "delivery"])


@pytest.fixture(scope="module")
def twins(tmp_path_factory, cluster):
    project = Project.empty(tmp_path_factory.mktemp("a move"))
    add_feed(project, COLUMNS)
    project.deliver("sales/2024-01-01.csv", "id,amount\na,1.50\nb,2.50\n")
    given = [{"input": "ref('stg_sales')", "rows": [{"id": "a"}]}]
    unit_test = {"name": "ids_pass", "model": "sales", "given": given, "expect": {"rows": [{"id": "a"}]}}
    project.write("models/unit.yml", {"unit_tests": [unit_test]})
    project.build()
    return Twins(project, cluster)


def test_plain_dbt_says_what_to_run(twins):
    assert "weir run --target trino" in twins.project.build("--target", "trino", expect=1).output


def test_raw_history_is_carried_over_without_its_files(twins):
    home = twins.project.home
    shutil.rmtree(home / "inbox")
    (home / "trino").mkdir()
    shutil.copy(home / "warehouse.duckdb", home / "trino/lake.duckdb")
    twins.weir("run")
    assert len(twins.assert_same_marts()["sales"]) == 2
    assert twins.published()["_release"] == [("000002",)]
    assert twins.project.rows("select count(*) from raw.sales", "trino/lake.duckdb") == [(0,)]


def test_a_held_file_blocks_until_it_is_accepted(twins):
    before, header = twins.published(), HOSTILE.replace('"', '""')
    twins.project.deliver("sales/2024-01-02.csv", f'id,"{header}",delivery,amount\nb,x,y,9\nc,x,y,nine\n')
    assert "sales/2024-01-02.csv is held" in twins.both("run", expect=1).output
    assert twins.published() == before
    twins.assert_same_audit()

    twins.both("accept", "sales/2024-01-02.csv", "--reason", "It's fine; really")
    twins.both("run")
    assert [str(amount) for _, amount in twins.assert_same_marts()["sales"]] == ["1.50", "9.00"]
    twins.assert_same_audit()


def test_a_build_that_lost_its_worker_heals_even_if_its_file_is_then_discarded(twins):
    """The file names b, so the cut-off build has forgotten that b's first row was replaced."""
    before = twins.published()
    twins.project.deliver("sales/2023-12-31.csv", "id,amount\nb,0.10\n")
    twins.run_and_kill_the_worker("sales")
    assert "Readers still see release 000003" in twins.weir("status", expect=1).output
    assert twins.published() == before

    # What a unit test leaves if the worker dies under it.
    twins.cluster.rows("create table main.ids_pass__dbt_tmp (id varchar)")
    twins.weir("discard", "sales/2023-12-31.csv", "--reason", "Sent by mistake")
    assert "No table changed" in twins.weir("run").output
    assert twins.published() == before


def test_a_rollback_shows_the_earlier_release(twins):
    assert "Release 000002 is current" in twins.weir("rollback").output
    assert [str(amount) for _, amount in twins.published()["sales"]] == ["1.50", "2.50"]
    assert twins.published()["_release"] == [("000002",)]


def test_the_report_shows_the_quarantine(twins):
    twins.weir("report")
    page = (twins.project.home / "trino/report.html").read_text()
    assert "nine" in page
    assert "is left out" not in page


def test_a_column_that_becomes_personal_leaves_every_release(twins):
    add_feed(twins.project, COLUMNS | {"amount": ("decimal(12,2)", {"meta": {"personal": True}})})
    assert "Removed release 000002, 000003" in twins.weir("run").output
    assert twins.published()["sales"] == [("a",), ("b",)]
    columns = "select column_name from information_schema.columns where table_schema = 'weir_releases'"
    assert ("id",) in twins.cluster.rows(columns)
    assert ("amount",) not in twins.cluster.rows(columns)


def test_a_command_that_needs_duckdb_says_so(twins):
    twins.project.environment["DBT_TARGET"] = "trino"
    assert "works on DuckDB only" in twins.project.weir("explain", "key", "sales", "a", expect=1).output


def test_another_home_cannot_build_in_the_same_catalog(twins):
    twins.project.environment["WEIR_HOME"] = "other"
    assert "has no record of" in twins.weir("run", expect=1).output
