"""What the released weir stored opens whole in this one. The released code itself makes the project and its data."""

import gzip
import os
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest

from harness import REPOSITORY, Project
from weir.publish.releases import current_release

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("migrations")]

FORMAT_1 = "718518d"
KEPT = [
    "raw._decisions",
    "raw._deliveries",
    "audit.quarantine",
    *(f"snapshots.snap_{n}" for n in ("stores", "products", "customers")),
]
KILLED_HALF_WAY = """
import os, sys, duckdb
from weir.state import migrations
names = iter(range(20))
migrations.identifier = lambda name: name if next(names, None) is not None else os._exit(9)
migrations.migrate(duckdb.connect(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Runs a command of the released code in a project."""
    root = tmp_path_factory.mktemp("format_1")
    archive = subprocess.run(["git", "archive", FORMAT_1], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {FORMAT_1}; fetch the whole history")
    subprocess.run(["tar", "-x", "-C", root], input=archive.stdout, check=True)

    def run(project, program, *arguments):
        main = {"weir": "from weir.cli import main", "dbt": "from dbt.cli.main import cli as main"}[program]
        variables = {"PYTHONPATH": str(root / "scripts"), "WEIR_HOME": "data", "DO_NOT_TRACK": "1"}
        folder = project.root if project.root.exists() else project.root.parent
        command = [sys.executable, "-c", f"{main}; main()", *arguments]
        done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture(scope="module")
def project(tmp_path_factory, release):
    project = Project(tmp_path_factory.mktemp("retail") / "chain")
    released = partial(release, project)
    released("weir", "init", "--retail", "chain")
    project.write("visits/2026-01-01.csv", "id,minutes\n1,5\n2,7\n")
    released("weir", "add", "visits", "visits", "--key", "id")
    released("dbt", "build")
    project.first = project.marts()
    released("weir", "dataset", "pin", "first")
    header = "store_id,name,region,country,currency,updated_at\n"
    project.deliver("stores/stores_2026-04-13.csv", header + "S001,Moved,North,GB,GBP,2026-04-12 00:00:00\n")
    project.deliver("visits/2026-01-02.csv", "id,minutes\n2,8\n")
    released("weir", "discard", "web_orders/2026-04-09.csv", "--reason", "sent by mistake")
    released("dbt", "build")
    assert project.rows("from raw._format") == [(1,)]
    shutil.rmtree(project.home / "inbox")
    return project


def stored(project, columns):
    """Today's tests can judge more periods, so the scorecard counts more checks. Its scores must stay."""
    hashes = {name: table.hash for name, table in current_release(project.home / "published").tables.items()}
    rows = [project.rows(f"select {columns[table]} from {table} order by all") for table in KEPT]
    judged = "rows_checked > 0 or day > '2026-01-07'"  # The first week had no statistical checks, so it gains rows.
    query = f"select * exclude (checks_made) from quality_scorecard where {judged} order by all"
    scores = {"quality_scorecard": project.published(query)}
    return project.marts() | scores, hashes | scores, rows


def test_a_migration_that_is_killed_twice_still_ends_with_all_as_it_was(project):
    columns = {table: ", ".join(row[0] for row in project.rows(f"describe {table}")) for table in KEPT}
    before = stored(project, columns)
    project.weir("link")
    assert subprocess.run([sys.executable, "-c", KILLED_HALF_WAY, project.home / "warehouse.duckdb"]).returncode == 9
    assert project.rows("from raw._format") == [(1,)]

    log = project.write("killed.log", "")
    build = project.start("dbt", "build", log=log)
    while build.is_alive() and "model staging.stg_transactions" not in log.read_text():
        time.sleep(0.01)
    build.kill()
    build.join()
    assert build.exitcode < 0, log.read_text()

    output = project.build().output
    assert "with changes to quality_scorecard." in output and "built whole" not in output
    assert stored(project, columns) == before
    assert project.rows("from raw._format") == [(2,)]


def test_an_old_pin_verifies_and_an_old_release_can_be_shown(project):
    assert "'first' is verified" in project.weir("dataset", "verify", "first").output
    assert project.marts() != project.first
    project.weir("rollback", "1")
    assert project.marts() == project.first


def test_the_first_build_says_where_a_corrected_rule_changes_the_marts(tmp_path, release):
    project, columns = Project(tmp_path / "shop"), {"id": "integer", "n": "integer"}
    release(project, "weir", "init", "shop")
    project.add_feed("prices", columns, key="id")
    project.add_feed("exports", columns, key="id", files="*.csv")
    project.add_feed("dumps", columns, key="id", extract="full")
    for day, price in enumerate([10, 8, 10], start=1):
        project.deliver(f"prices/2024-01-0{day}.csv", f"id,n\n1,{price}\n")
        project.deliver(f"dumps/2024-01-0{day}.csv", f"id,n\n1,{day}\n{day + 1},0\n")
    for number in (9, 10):
        project.deliver(f"exports/export_{number}.csv", f"id,n\n1,{number}\n")
    release(project, "dbt", "build")
    assert project.published("select * from prices union all select * from exports") == [(1, 8), (1, 9)]

    shutil.rmtree(project.home / "inbox")
    project.write("models/versions.sql", "{{ weir.history('dumps') }}")
    project.weir("link")
    output = project.build().output
    assert project.published("select * from prices union all select * from exports") == [(1, 10), (1, 10)]
    assert "prices: 1 replaced by later rows with other values (prices/2024-01-02.csv)" in output
    assert "exports: 1 replaced by later rows with other values (exports/export_9.csv)" in output
    assert "prices/2024-01-03.csv (was duplicate)" in output
    assert "- dumps:" not in output
    assert project.rows("select n from marts.versions where id = 1 order by valid_from") == [(1,), (2,), (3,)]


def test_files_that_format_1_landed_are_known_by_their_content_and_their_settings(tmp_path, release):
    project, columns = Project(tmp_path / "shop"), {"id": "integer", "n": "decimal(9, 3)"}
    release(project, "weir", "init", "shop")
    for feed in ("packed", "grown"):
        project.add_feed(feed, columns, files="e.csv", when_overwritten="append")
    project.add_feed("stored", columns, files="*", decimal=",")
    project.deliver("packed/e.csv.gz", gzip.compress(b"id,n\n1,1\n", mtime=1))
    project.deliver("grown/e.csv", "id,n\n1,1\n")
    project.deliver("stored/e.jsonl", '{"id": 1, "n": 1.125}\n')
    release(project, "dbt", "build")

    project.deliver("grown/e.csv", "id,n\n1,1\n2,2\n")
    project.weir("link")
    project.build()
    assert project.published("from grown order by id") == [(1, 1), (2, 2)]
    assert project.published("from stored") == [(1, 1.125)]

    project.deliver("packed/e.csv.gz", gzip.compress(b"id,n\n1,1\n", mtime=2))
    project.add_feed("stored", columns, files="*", decimal=".")
    assert "of stored were read with another decimal" in project.build(expect=1).output
    assert "cannot be kept" in project.weir("reread", "stored", "--keep", expect=1).output
    project.weir("reread", "stored")
    project.build()
    assert project.published("from packed union all from stored order by n") == [(1, 1), (1, 1.125)]
