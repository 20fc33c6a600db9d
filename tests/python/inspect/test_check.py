"""`weir check`, on one built project."""

import json

import pytest

from harness import Project, rule
from weir.state.files import file_state, walk

pytestmark = pytest.mark.xdist_group("test_check")

HEADER = "id,shop,day,amount,born\n"
FAULTY = f"""{HEADER}1,A,2026-01-05,"1,200.50",1990-02-03
2,Z,2026-01-05,5,1990-02-03
3,A,2025-01-05,-5,1971-13-14
4,A,1971-11-11
5,A,2026-01-05,2000,
5,A,2026-01-05,7,
"""
GOOD = f"{HEADER}1,Z,2026-01-05,5,\n"


def shop(root):
    project = Project.empty(root)
    project.add_feed("shops", {"shop": ("varchar", "unique")}, files="shops.csv")
    columns = {
        "id": "integer",
        "shop": ("varchar", rule("relationships", to="ref('stg_shops')", field="shop")),
        "day": ("date", rule("weir.near_batch_date", days=3)),
        "amount": ("decimal(9, 2)", rule("weir.in_range", min=0), rule("weir.in_range", "warn", max=1500)),
        "born": ("date", {"meta": {"personal": True}}),
    }
    project.add_feed("sales", columns, [rule("weir.max_reject_ratio", ratio=0.5)], depends_on=["shops"], key="id")
    control = {"sidecar": ".ctl", "fields": ["records"]}
    project.add_feed("counts", {"n": "integer"}, files="{date}/counts.csv", control=control)
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = shop(tmp_path_factory.mktemp("check"))
    project.deliver("shops/shops.csv", "shop\nA\n")
    project.deliver("sales/2026-01-05.csv", FAULTY)
    project.build()
    return project


def check(project, feed, name, content, *options, expect):
    return project.weir("check", feed, project.write(f"out/{name}", content), *options, expect=expect).output


def state(project):
    return {file: file_state(file) for file in walk(project.root) if "dbt_packages" not in file}


def test_the_verdict_is_the_builds_and_nothing_changes(project):
    file = project.write("out/2026-01-05.csv", FAULTY)
    before = state(project)
    output = project.weir("check", "sales", file, "--json", "--rows", expect=1).output
    assert state(project) == before

    verdict = json.loads(output, parse_float=str)
    counts = [f"rows_{fate}" for fate in ("received", "accepted", "quarantined", "replaced")]
    built = project.rows(f"select status, {', '.join(counts)} from audit.deliveries where feed = 'sales'")
    assert [tuple(verdict[name] for name in ("status", *counts))] == built == [("accepted", 6, 2, 3, 1)]
    found = [(f["record_number"], f["severity"], f["rule"], f["value"]) for f in verdict["failures"]]
    assert found == [
        (2, "error", "reference", "(shape a)"),
        (3, "error", "range", "(shape -9)"),
        (3, "error", "format", "(personal)"),
        (3, "error", "event_time", "(shape 9999-99-99)"),
        (4, "error", "malformed", "(personal)"),
        (5, "warn", "range", "(shape 9999)"),
    ]
    assert verdict["rows"][0] == {"id": 1, "shop": "A", "day": "2026-01-05", "amount": "1200.50", "born": "(personal)"}
    assert (verdict["passed"], verdict["unchecked"]) == (False, [])
    assert "1971" not in output and "1990" not in output


def test_during_a_build_references_are_said_to_be_unchecked(project):
    with project.connect():
        output = check(project, "sales", "2026-01-06.csv", GOOD, expect=0)
    assert "Not checked: whether shop is in stg_shops, as the warehouse is in use" in output


def test_a_project_never_built_is_left_unbuilt_and_its_own_hooks_do_not_run(tmp_path):
    project = shop(tmp_path / "shop")
    hook = f"copy (select 1) to '{tmp_path}/hook.csv'"
    project.edit("dbt_project.yml", "on-run-end:", f'on-run-end:\n- "{hook}"\n-')
    output = check(project, "sales", "draft.csv", GOOD, "--rows", expect=0)
    assert '{"id":1,"shop":"Z","day":"2026-01-05","amount":5.00,"born":null}' in output
    assert "a build picks up only {date}.csv" in output
    assert "whether shop is in stg_shops, as nothing has been built" in output
    assert "whether day is near the file's date" in output
    assert not any(path.exists() for path in (project.home / "warehouse.duckdb", project.root / "target"))
    assert not (tmp_path / "hook.csv").exists()


def test_a_sidecar_and_a_dated_folder_are_honoured(project):
    project.write("out/2026-01-05/counts.ctl", "records: 3")
    output = check(project, "counts", "2026-01-05/counts.csv", "n\n1\n2\n", expect=1)
    assert "would be held: records: its control file (.ctl) says 3, the file has 2" in output
    assert "Rename" not in output


def test_a_file_that_would_overwrite_a_keyless_one_is_held(project):
    assert "when_overwritten" in check(project, "shops", "shops.csv", "shop\nB\n", expect=1)


def test_a_repeat_that_would_fail_the_build_fails_the_check(project):
    assert "shop must be unique" in check(project, "shops", "other.csv", "shop\nB\nB\n", expect=1)


def test_an_unreadable_file_is_refused(project):
    assert "would be refused: Line 2" in check(project, "sales", "2026-01-07.csv", b"id,shop\n1,\xe9\n", expect=1)


def test_an_unknown_feed_is_named(project):
    assert "Did you mean 'sales'?" in check(project, "sale", "2026-01-08.csv", GOOD, expect=1)
