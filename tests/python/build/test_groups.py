"""A blocker holds back the groups downstream of it, and no others."""

import json

import pytest
from test_dumps import COLUMNS, LENIENT, send

from harness import Project, rule


@pytest.fixture
def project(tmp_path):
    return Project.empty(tmp_path)


def ids(project, table):
    return [id for (id,) in project.published(f"select id from {table} order by id")]


def behind(project):
    return dict(project.published("select group_name, behind_since from release_groups where is_behind"))


def manifest(project):
    return json.loads((project.home / "published/current/manifest.json").read_text())


def test_one_broken_supplier_stops_only_what_is_built_on_it(project):
    for feed in ("labs", "wards"):
        project.add_feed(feed, COLUMNS, group=feed)
    both = "select id from {{ ref('stg_labs') }} union all select id from {{ ref('stg_wards') }}"
    project.write("models/everyone.sql", "{{ config(meta={'publish': true}) }} " + both)
    send(project, "labs/2024-01-01.csv", "1,1 2,2")
    send(project, "wards/2024-01-01.csv", "1,1")
    project.build()
    first = manifest(project)["run_id"]

    # The good part of the labs' news, and its loss, must wait with the bad.
    send(project, "labs/2024-01-01.csv", "1,1")
    send(project, "labs/2024-01-02.csv", "3,3,x", "id,n,extra")
    since = []
    for day in (2, 3):
        send(project, f"wards/2024-01-0{day}.csv", f"{day},1")
        output = project.build(expect=1).output
        assert f"Published release 00000{day}" in output and "- labs (labs), since" in output
        assert (ids(project, "wards"), ids(project, "labs")) == (list(range(1, day + 1)), [1, 2])
        since.append(behind(project))
    assert since[0] == since[1] and since[0].keys() == {"labs", "default"} and ids(project, "everyone") == [1, 1, 2]
    groups = manifest(project)["groups"]
    assert [name for name in groups if groups[name]["run_id"] == first] == ["default", "labs"]
    assert [len(groups[name]["deliveries"]) for name in ("default", "labs", "wards")] == [2, 1, 3]
    assert "labs/2024-01-02.csv is held" in project.weir("status", expect=1).output
    project.weir("dataset", "pin", "mixed")

    project.weir("discard", "labs/2024-01-02.csv", "--reason", "not ours")
    output = project.build(expect=1).output
    assert "labs would lose 1 of its 2 published rows" in output and "- wards:" not in output
    project.weir("accept", "labs", "--reason", "it was a mistake")
    project.build()
    assert (behind(project), ids(project, "everyone")) == ({}, [1, 1, 2, 3])
    assert "'mixed' is verified" in project.weir("dataset", "verify", "mixed").output
    project.weir("rollback", "3")
    assert (ids(project, "labs"), ids(project, "wards"), behind(project)) == ([1, 2], [1, 2, 3], since[0])


def test_no_release_breaks_a_link_between_a_new_table_and_one_that_is_held_back(project):
    project.add_feed("wards", COLUMNS, LENIENT[1:], group="wards", extract="full")
    project.add_feed("beds", COLUMNS, LENIENT[1:], group="beds", extract="full")
    link = {"name": "n", "data_tests": [rule("relationships", to="ref('wards')", field="id")]}
    project.write("models/links.yml", {"models": [{"name": "beds", "columns": [link]}]})

    def night(day, wards, beds, broken=None):
        for feed, rows in (("wards", wards), ("beds", beds)):
            send(project, f"{feed}/2024-01-0{day}.csv", rows)
        if broken:
            project.deliver(f"{broken}/2062-01-01.csv", "id,n\n")
        output = project.build(expect=1 if broken else 0).output
        return "would not hold against" in output, ids(project, "wards"), ids(project, "beds")

    night(1, "1,0 2,0", "10,1")
    assert night(2, "1,0 2,0 3,0", "10,1 11,2", broken="wards") == (False, [1, 2], [10, 11])
    assert night(3, "1,0 2,0 3,0", "12,3", broken="wards") == (True, [1, 2], [10, 11])
    project.weir("discard", "wards/2062-01-01.csv", "--reason", "misdated")
    assert night(4, "1,0 2,0 3,0 4,0", "12,3", broken="beds") == (False, [1, 2, 3, 4], [10, 11])
    assert night(5, "3,0", "12,3", broken="beds") == (True, [1, 2, 3, 4], [10, 11])


def test_a_failed_model_or_test_a_moved_table_and_a_new_personal_column(project):
    def nurses(group, meta):
        project.add_feed("nurses", {"id": "integer", "n": ("integer", {"meta": meta})}, group=group)

    nurses("staff", {})
    project.add_feed("doctors", COLUMNS, group="staff")
    project.add_feed("wards", COLUMNS, group="wards")
    for feed in ("nurses", "doctors", "wards"):
        send(project, f"{feed}/2024-01-01.csv", "1,1")
    project.build()

    def night(day):
        for feed in ("nurses", "doctors", "wards"):
            send(project, f"{feed}/2024-01-0{day}.csv", f"{day},1")
        output = project.build(expect=1).output
        return output, [len(ids(project, feed)) for feed in ("nurses", "doctors", "wards")]

    # No table needs this model, and it still checks the doctors.
    project.write("models/rota.sql", "select error('no rota') from {{ ref('stg_doctors') }}")
    project.write("tests/has_a_rota.sql", "select * from {{ ref('rota') }}")
    assert night(2)[1] == [1, 1, 2]
    nurses("nursing", {})
    output, counts = night(3)
    assert counts == [1, 1, 3] and "last published in the group staff" in output
    nurses("nursing", {"personal": True})
    output, counts = night(4)
    assert counts == [1, 1, 3] and "a column has become personal" in output


def test_one_task_for_each_model_and_then_weir_publish(project):
    for feed in ("labs", "wards"):
        project.add_feed(feed, {"id": ("integer", "not_null"), "n": "integer"}, group=feed)
        send(project, f"{feed}/2024-01-01.csv", "1,1")
    project.write("models/outside.yml", {"sources": [{"name": "raw", "tables": [{"name": "_format"}]}]})
    versioned = "select id from {{ ref('stg_wards') }} cross join {{ source('raw', '_format') }}"
    config = "{{ config(materialized='table', group='wards', meta={'publish': true}) }}"
    project.write("models/plan.sql", config + versioned)
    project.build()
    send(project, "labs/2024-01-02.csv", "2,2,x", "id,n,extra")
    send(project, "wards/2024-01-02.csv", "2,2")

    project.dbt("run", "--select", "screened_labs", "deliveries_labs")
    project.dbt("run", "--select", "stg_labs", expect=1)
    for model in ("screened_wards", "deliveries_wards", "stg_wards", "wards", "plan"):
        project.dbt("run", "--select", model)
    assert "not_null_stg_wards_id (models/wards.yml) has not passed" in project.weir("publish", expect=1).output
    assert ids(project, "wards") == [1]
    project.dbt("test", "--select", "stg_wards")
    assert "Published release 000002" in project.weir("publish", expect=1).output
    assert [ids(project, table) for table in ("labs", "wards", "plan")] == [[1], [1, 2], [1, 2]]

    send(project, "labs/2024-01-02.csv", "2,2")
    project.dbt("run", "--select", "screened_labs")
    project.dbt("build", "--select", "deliveries_labs+")
    project.weir("publish")
    assert (ids(project, "labs"), behind(project)) == ([1, 2], {})

    given = [{"input": "ref('stg_labs')", "rows": [{"id": 1}]}]
    wrong = {"name": "doubles", "model": "labs", "given": given, "expect": {"rows": [{"id": 2}]}}
    project.write("models/unit.yml", {"unit_tests": [wrong]})
    project.dbt("test", "--select", "labs", expect=1)
    assert "labs (models/labs.sql) has not passed" in project.weir("publish", expect=1).output
    assert behind(project).keys() == {"labs"}
