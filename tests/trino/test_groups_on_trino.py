"""Publishing by group, a link to a table that is held back, and `weir publish`."""

from test_dumps import COLUMNS, send
from twins import Twins

from harness import Project, rule


def test_a_group_is_held_back_at_its_last_good_rows(tmp_path, cluster):
    project = Project.empty(tmp_path)
    twins = Twins(project, cluster)
    for feed in ("wards", "beds"):
        project.add_feed(feed, COLUMNS, group=feed)
        send(project, f"{feed}/2024-01-01.csv", "1,1")
    link = {"name": "n", "data_tests": [rule("relationships", to="ref('wards')", field="id")]}
    project.write("models/links.yml", {"models": [{"name": "beds", "columns": [link]}]})
    twins.weir("run")

    send(project, "wards/2024-01-02.csv", "2,2")
    send(project, "wards/2062-01-01.csv", "9,9")
    send(project, "beds/2024-01-02.csv", "2,1")
    twins.weir("run", expect=1)
    shown = twins.published()
    assert (shown["wards"], shown["beds"]) == ([(1, 1)], [(1, 1), (2, 1)])
    assert [row[:3] for row in shown["release_groups"]] == [("beds", "beds", False), ("wards", "wards", True)]

    twins.weir("discard", "wards/2062-01-01.csv", "--reason", "misdated")
    twins.weir("run", "--select", "+wards")
    twins.weir("publish")
    assert twins.published()["wards"] == [(1, 1), (2, 2)]
