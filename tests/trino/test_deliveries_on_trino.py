"""Dumps, deletions, copies and losses give the same rows, history and audit on both engines."""

from test_dumps import COLUMNS, LENIENT, send
from twins import Twins

from harness import Project, rule

MARKED = "id,n,op,changed"


def test_two_days_of_every_kind_of_delivery(tmp_path, cluster):
    project = Project.empty(tmp_path)
    twins = Twins(project, cluster)
    project.add_feed("dumped", COLUMNS, LENIENT, extract="full", key="id", files="{date}*.csv")
    columns = COLUMNS | {"op": "varchar", "changed": "timestamp"}
    settings = {"latest_by": "changed", "deleted_when": "op = 'D'", "files": "marked.csv"}
    project.add_feed("marked", columns, [rule("weir.max_reject_ratio", ratio=0.5), LENIENT[1]], key=["id"], **settings)
    child = {
        "id": ("integer", rule("relationships", to="ref('stg_dumped')", field="id")),
        "store": ("varchar", {"meta": {"from_path": "store"}}),
    }
    project.add_feed("orders", child, LENIENT[:1], ["dumped"], files="{store}_{date}.csv", when_repeated="count")
    project.add_feed("towns", {"town": "varchar"}, files="*.csv")
    for feed in ("dumped", "marked"):
        model = f"{{{{ config(materialized='table', meta={{'publish': true}}) }}}} {{{{ weir.history('{feed}') }}}}"
        project.write(f"models/history_{feed}.sql", model)
        project.write(f"models/dim_{feed}.sql", model.replace("weir.history", "weir.dimension"))

    send(project, "dumped/2024-01-01.csv", "1,10 2,20 3,30")
    send(project, "dumped/2024-01-03_part1.csv", "1,10 1,11")
    send(project, "dumped/2024-01-03_part2.csv", "2,x")
    send(project, "marked/marked.csv", "1,10,U,2024-01-01 2,20,U,2024-01-01", MARKED)
    for path in ("york_2024-01-02", "hull_2024-01-02", "york_2024-01-05"):
        send(project, f"orders/{path}.csv", "1 3", "id")
    send(project, "towns/2024-01-01.csv", "Bern Chur Zürich", "town")
    twins.both("run")
    assert len(twins.assert_same_marts()["orders"]) == 5
    twins.assert_same_audit()

    send(project, "dumped/2024-01-04.csv", "2,x 3,31")
    send(project, "marked/marked.csv", "2,,D,2024-01-03 1,x,U,2024-01-04 3,3,U,2024-01-04", MARKED)
    send(project, "orders/hull_2024-01-02.csv", "", "id")
    project.add_feed("towns", {"town": "varchar"}, files="*.csv", encoding="cp1252")
    project.deliver("towns/2024-01-02.csv", "town\nBern\nChur\nZürich\nZug\n".encode("cp1252"))
    output = twins.both("run", expect=1).output
    assert "orders would lose" in output and "many of its rows are also in towns/2024-01-01.csv" in output
    assert twins.assert_same_audit()["questions"]
    twins.both("accept", "orders", "--reason", "Hull sold nothing")
    twins.both("reread", "towns")
    twins.both("discard", "towns/2024-01-02.csv", "--reason", "a running list")
    twins.both("run")
    marts = twins.assert_same_marts()
    assert marts["towns"] == [("Bern",), ("Chur",), ("ZÃ¼rich",)]
    assert (marts["dumped"], len(marts["history_dumped"]), len(marts["history_marked"])) == ([(2, 20), (3, 31)], 5, 3)
    assert (len(marts["dim_dumped"]), len(marts["dim_marked"])) == (5 + 2, 3 + 2)
    assert twins.assert_same_audit()["changes"]
