"""`weir dataset`: a pinned release can be rebuilt, whatever has landed or been decided since."""

import hashlib
import json
import shutil
import subprocess

import pytest

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("test_dataset")

TOTAL = (
    "{{ config(meta={'publish': true}) }} select sum(n) * {{ var('factor', 1) }} as total from {{ ref('stg_sales') }}"
)


def send(project, day, *rows, declared=None):
    project.deliver(f"sales/2026-01-0{day}.csv", "\n".join(["id,n", *rows]))
    project.deliver(f"sales/2026-01-0{day}.ctl", f"records: {declared or len(rows)}")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("dataset"))
    columns = {"id": "varchar", "n": ("integer", rule("weir.in_range", min=0))}
    project.add_feed("sales", columns, key="id", control={"sidecar": ".ctl", "fields": ["records"]})
    project.write("models/total.sql", TOTAL)
    for command in ("init -q", "add models", "-c user.name=test -c user.email=test@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=project.root, check=True)

    send(project, 1, "a,1", "b,2")
    send(project, 2, "c,4")
    send(project, 3, "d,8", "e,-1")
    send(project, 4, "f,16")
    project.build("--vars", "{factor: 10}", expect=1)
    project.weir("accept", "sales/2026-01-03.csv", "--reason", "one bad row")
    project.weir("discard", "sales/2026-01-04.csv", "--reason", "a test file")
    project.build("--vars", "{factor: 10}")
    assert project.published("from total") == [(150,)]
    project.weir("dataset", "pin", "first")

    send(project, 1, "a,32")
    send(project, 2, "c,4", declared=9)
    send(project, 5, "c,64")
    project.weir("discard", "sales/2026-01-02.csv", "--reason", "its control file changed")
    project.weir("discard", "sales/2026-01-03.csv", "--reason", "on second thoughts")
    project.weir("accept", "sales/2026-01-04.csv", "--reason", "not a test file")
    project.build(expect=1)
    project.weir("accept", "sales", "--reason", "the corrected file is shorter")
    project.build()
    assert project.published("from total") == [(112,)]
    shutil.rmtree(project.home / "inbox")
    return project


@pytest.fixture
def project(original, tmp_path):
    return Project(shutil.copytree(original.root, tmp_path / "copy", symlinks=True))


def test_a_pin_verifies_after_corrections_and_decisions_and_nothing_changes(project):
    before = contents(project.root)
    output = project.weir("dataset", "verify", "first").output
    assert output.count("identical") == 2
    assert output.endswith("'first' is verified.\n")
    assert contents(project.root) == before


def test_changed_code_names_the_version_that_is_needed(project):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project.root, text=True).strip()
    project.edit("models/total.sql", "sum(n)", "sum(n + 1)")
    output = project.weir("dataset", "verify", "first", expect=1).output
    assert "differs" in output
    assert "It needs weir " in output and f"(git commit {commit})" in output


def test_an_altered_file_and_altered_raw_rows_fail(project):
    (project.home / "published/pins/first/sales/data.parquet").write_bytes(b"other")
    with project.connect() as connection:
        connection.execute("update raw.sales set n = '3' where id = 'b'")
    output = project.weir("dataset", "verify", "first", expect=1).output
    assert "sales/data.parquet is missing or was altered" in output
    assert "differs" in output and "though the code is the same" in output


def test_a_lost_delivery_is_named(project):
    with project.connect() as connection:
        connection.execute("delete from raw._deliveries where path = 'sales/2026-01-02.csv'")
    output = project.weir("dataset", "verify", "first", expect=1).output
    assert "lacks 1 of the release's deliveries, such as sales/2026-01-02.csv" in output


def test_pins_are_made_listed_and_removed(project):
    project.weir("dataset", "pin", "second")
    assert json.loads((project.home / "published/pins/second/manifest.json").read_text())["id"] == "000002"
    assert "already holds release 000002" in project.weir("dataset", "pin", "second", "--release", "1", expect=1).output
    assert "no mart 'totl'" in project.weir("dataset", "verify", "first", "--table", "totl", expect=1).output
    project.weir("dataset", "unpin", "first")
    assert [line.split()[:2] for line in project.weir("dataset", "list").output.splitlines()[2:]] == [
        ["second", "000002"]
    ]
    assert "No pin 'first'" in project.weir("dataset", "verify", "first", expect=1).output


def test_there_is_nothing_to_pin_before_a_build(tmp_path):
    project = Project.empty(tmp_path)
    assert "Nothing has been published" in project.weir("dataset", "pin", "first", expect=1).output
    assert "Nothing is pinned" in project.weir("dataset", "list").output
