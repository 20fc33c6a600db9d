"""Rules about a whole file. Each case is a feed of one project."""

import json
from datetime import date

import pytest

from gate import as_csv, counts
from harness import Project, rule

pytestmark = pytest.mark.xdist_group("gate_deliveries")

HOSTILE_HEADER = 'it\'s {{ 1+1 }} "x"; --'


def add_delivery_cases(project):
    columns = {"id": "integer", "amount": "decimal(8, 2)"}
    project.add_feed("shapes", columns | {"note": ("varchar", {"meta": {"optional": True}})}, ignored_columns="tag")
    for day, content in {
        "01": "id,amount\n1,1\n",
        "02": "id,amount\n" + "1,2\n" * 10 + "1,2,3\n" * 90,
        "03": "id\n3\n",
        "04": "id,amuont\n4,4\n",
        "05": as_csv([["id", "amount", HOSTILE_HEADER], [5, 5, "kept"]]),
        "06": "id,amount,tag\n6,6,x\n",
        "07": b"id,amount\n7,\xe9\n",
        "08": 'id,amount\n8,"8\n9,9\n',
        "09": "id,amount,ID\n9,9,9\n",
        "10": "id,amount\n",
    }.items():
        project.deliver(f"shapes/2024-03-{day}.csv", content)
    for stray in ("shapes/notes.txt", "shapes/2024-13-45.csv", "nobody/a.csv"):
        project.deliver(stray, "id\n1\n")
    for unfinished in ("2024-03-11.csv.part", "~$2024-03-11.csv", ".2024-03-11.csv"):
        project.deliver(f"shapes/{unfinished}", "id,amount\n11,11\n")

    nulls = ("decimal(8, 2)", rule("weir.max_null_ratio", "warn", ratio=0.25))
    project.add_feed("limits", columns | {"amount": nulls}, [rule("weir.row_count", min=2)])
    project.deliver("limits/2024-03-01.csv", "id,amount\n1,\n2,2\n")
    project.deliver("limits/2024-03-02.csv", "id,amount\n3,3\n")
    project.deliver("limits/2024-03-03.csv", "id,amount\n")

    versioned = columns | {"channel": ("varchar", {"meta": {"added_in": 2}})}
    project.add_feed("versions", versioned, version=2, older_versions=[{"version": 1, "until": date(2024, 3, 1)}])
    project.deliver("versions/2024-02-29.csv", "id,amount,channel\n1,1,app\n")
    project.deliver("versions/2024-03-01.csv", "id,amount\n2,2\n")
    project.deliver("versions/2024-03-02.csv", "id,amount\n3,3\n")

    fields = ["records", "first_key", "last_key", "total"]
    project.add_feed("sidecars", columns, key="id", control={"sidecar": ".ctl", "fields": fields, "total_of": "amount"})
    project.deliver("sidecars/2024-03-01.csv", "id,amount\n" + "".join(f"{n},1\n" for n in range(1, 10_006)))
    project.deliver("sidecars/2024-03-01.ctl", "records: 10000\nfirst_key: 1\nlast_key: 10000\ntotal: 10005\n")
    project.deliver("sidecars/2024-03-02.csv", "id,amount\n1,1.5\n2,2\n")
    project.deliver("sidecars/2024-03-02.csv.ctl", "Records=2\r\nFirst Key=1\r\nLast Key=2\r\nTotal=3.50\r\n")
    project.deliver("sidecars/2024-03-03.csv", "id,amount\n3,3\n")
    project.add_feed("trailers", columns, control={"trailer": "END", "fields": ["total"], "total_of": "amount"})
    project.deliver("trailers/2024-03-01.csv", "id,amount\n1,1\n2,2\nEND,3\n")
    project.deliver("trailers/2024-03-02.csv", "id,amount\n1,1\nEND,1.01\n")
    project.deliver("trailers/2024-03-03.csv", "id,amount\n1,1\n")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("files"))
    add_delivery_cases(project)
    project.output = project.build(expect=1).output
    return project


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("shapes/2024-03-01.csv", "accepted", []),
        ("shapes/2024-03-02.csv", "held", ["quarantine is 0.9,", "at most 0.05"]),
        ("shapes/2024-03-03.csv", "held", ["column amount is missing"]),
        ("shapes/2024-03-04.csv", "held", ['"amuont" is not in the contract', "likely amount renamed"]),
        ("shapes/2024-03-05.csv", "held", [HOSTILE_HEADER]),
        ("shapes/2024-03-06.csv", "accepted", []),
        ("shapes/2024-03-07.csv", "refused", ["encoding"]),
        ("shapes/2024-03-08.csv", "refused", ["quote"]),
        ("shapes/2024-03-09.csv", "held", ["ID (column 3)"]),
        ("shapes/2024-03-10.csv", "accepted", []),
        ("limits/2024-03-01.csv", "accepted", []),
        ("limits/2024-03-02.csv", "held", ["number of rows is 1,", "at least 2"]),
        ("limits/2024-03-03.csv", "held", ["number of rows is 0,"]),
        ("versions/2024-02-29.csv", "accepted", []),
        ("versions/2024-03-01.csv", "accepted", []),
        ("versions/2024-03-02.csv", "held", ["column channel is missing"]),
        ("sidecars/2024-03-01.csv", "held", ["records: its control file (.ctl) says 10000, the file has 10005"]),
        ("sidecars/2024-03-01.csv", "held", ["last_key: its control file (.ctl) says 10000, the file has 10005"]),
        ("sidecars/2024-03-02.csv", "accepted", []),
        ("sidecars/2024-03-03.csv", "held", ["control file (.ctl) is missing"]),
        ("trailers/2024-03-01.csv", "accepted", []),
        ("trailers/2024-03-02.csv", "held", ["says 1.01, the file has 1.00"]),
        ("trailers/2024-03-03.csv", "held", ["trailer is missing"]),
    ],
)
def test_a_delivery_gets_its_status_and_the_build_says_why(files, path, status, words):
    [(found, reason)] = files.rows(f"select status, reason from audit.deliveries where path = '{path}'")
    assert found == status
    assert all(word in reason for word in words), reason
    [record] = files.home.glob("audit/*.json")
    blockers = json.loads(record.read_text())["blockers"]
    assert any(f"{path} is {status}" in blocker for blocker in blockers) == bool(words)


def test_a_held_file_is_accounted_for_and_none_of_it_is_staged(files):
    assert counts(files, "shapes/2024-03-02.csv") == (100, 0, 90, 0, 10)
    assert files.rows("select id, note from stg_shapes order by id") == [(1, None), (6, None)]
    assert not (files.home / "published/current").exists()


def test_an_undeclared_column_is_still_in_raw(files):
    column = HOSTILE_HEADER.replace('"', '""')
    assert files.rows(f"select \"{column}\" from raw.shapes where id = '5'") == [("kept",)]


def test_a_null_ratio_warns(files):
    assert "In limits/2024-03-01.csv, the share of rows with no amount is 0.5," in files.output
    assert files.rows("select status from audit.checks where check_name like '%max_null_ratio%'") == [("warn",)]


def test_strays_are_reported_and_unfinished_files_are_left(files):
    assert "matches: nobody/a.csv, shapes/2024-13-45.csv, shapes/notes.txt." in files.output
    assert "Left for later" in files.output
    assert files.rows("select count(*) from raw.shapes where id = '11'") == [(0,)]
