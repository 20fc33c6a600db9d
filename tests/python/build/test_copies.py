"""Copies, overwrites and the order of files, and the losses that they could cause."""

import gzip
import json

import pytest
from test_dumps import COLUMNS, LENIENT, send

from harness import Project, rule


@pytest.fixture
def project(tmp_path):
    return Project.empty(tmp_path)


def table(project, feed):
    return project.published(f"from {feed} order by all")


def test_the_later_file_wins_even_if_it_says_what_an_earlier_one_did(project):
    names = {
        "dated": ["2024-01-01", "2024-01-02", "2024-01-03"],
        "numbered": ["e_8", "e_9", "e_10"],
        "copied": ["e", "e (1)", "e (2)"],
    }
    for feed, files in names.items():
        project.add_feed(feed, COLUMNS, key="id", files="{date}.csv" if feed == "dated" else "*.csv")
        for name, value in zip(files, (10, 8, 10), strict=True):
            send(project, f"{feed}/{name}.csv", f"1,{value}")
    project.add_feed("tied", COLUMNS, key="id", files="*.csv")
    send(project, "tied/north.csv", "1,1 2,2")
    send(project, "tied/south.csv", "2,2 3,3")
    assert "later files take their place: copied/e (1).csv, copied/e.csv" in project.build().output
    assert [table(project, feed) for feed in names] == [[(1, 10)]] * 3

    send(project, "tied/west.csv", "1,5")
    assert "tied/north.csv and tied/west.csv disagree on 1 key(s)" in project.build(expect=1).output
    project.add_feed("tied", COLUMNS, key="id", files="*.csv", latest_by="n")
    project.build()
    assert table(project, "tied") == [(1, 5), (2, 2), (3, 3)]


def test_the_same_content_counts_if_its_path_says_something_new(project):
    def from_path(kind, name):
        return (kind, {"meta": {"from_path": name}})

    project.add_feed("stores", COLUMNS | {"store": from_path("varchar", "store")}, files="{store}_{date}.csv")
    project.add_feed("days", COLUMNS | {"day": from_path("date", "date")}, files="{date:%Y/%m/%d}/s.csv")
    project.add_feed("events", {"id": "integer", "n": "date"}, event_time="n")
    project.add_feed("unsure", COLUMNS)
    for path in ("stores/york_2024-01-01", "stores/hull_2024-01-01", "days/2024/01/01/s", "days/2024/01/02/s"):
        send(project, f"{path}.csv", "1,1")
    for day in (1, 2):
        send(project, f"events/2024-01-0{day}.csv", "1,2024-01-01")
        send(project, f"unsure/2024-01-0{day}.csv", "1,1")
    assert "Set when_repeated" in project.build(expect=1).output
    project.add_feed("unsure", COLUMNS, when_repeated="count")
    project.build()
    assert table(project, "stores") == [(1, 1, "hull"), (1, 1, "york")]
    assert [day.day for *_, day in table(project, "days")] == [1, 2]
    assert (len(table(project, "events")), len(table(project, "unsure"))) == (1, 2)

    project.weir("discard", "events/2024-01-01.csv", "--reason", "wrong")
    project.build()
    assert table(project, "events") == []


def test_an_overwritten_file_keeps_its_earlier_days_through_edits_and_holds(project):
    def contract(columns=COLUMNS, tests=()):
        project.add_feed("a", columns, tests, key="id", files="orders.csv")

    contract()
    send(project, "a/orders.csv", "1,1 2,50")
    project.build()
    send(project, "a/orders.csv", "3,3,x", "id,n,note")
    assert "optional: true if earlier files lack it" in project.build(expect=1).output
    send(project, "a/orders.csv", "4,4,y", "id,n,note")
    contract(COLUMNS | {"note": "varchar"})
    assert "weir discard a/orders.csv --revision 1" in project.build(expect=1).output
    columns = COLUMNS | {"note": ("varchar", {"meta": {"optional": True}})}
    contract(columns)
    project.build()
    assert [row[0] for row in table(project, "a")] == [1, 2, 3, 4]

    send(project, "a/orders.csv", "5,5 6,x")
    project.build(expect=1)
    send(project, "a/orders.csv", "7,7")
    project.build(expect=1)
    assert project.rows("select value from audit.quarantine") == [("x",)]
    send(project, "a/orders.csv", "6,6 5,5")
    project.build()
    assert len(table(project, "a")) == 7

    columns["n"] = ("integer", rule("weir.in_range", max=4))
    contract(columns, LENIENT[:1])
    output = project.build(expect=1).output
    assert "a: 4 now in quarantine" in output and "would lose 4 of its 7 published rows" in output
    project.weir("accept", "a", "--reason", "the rule is right")
    project.build()
    manifest = json.loads((project.home / "published/current/manifest.json").read_text())
    assert [(change["cause"], change["row_count"]) for change in manifest["changes"]] == [("quarantined", 4)]
    assert manifest["edited_contracts"] == ["a"]


def test_a_listed_loss_limit_fails_as_a_test_and_a_file_with_a_renamed_column_cannot_be_accepted(project):
    columns = {"id": "integer", "n": ("integer", "not_null")}
    project.add_feed("a", columns, [rule("weir.max_loss", ratio=0.4)])
    send(project, "a/2024-01-01.csv", "1,1 2,2 3,3 4,4")
    project.build()
    send(project, "a/2024-01-01.csv", "1,1 2,2 3,3")
    project.build()
    send(project, "a/2024-01-01.csv", "1,1")
    assert "Failure in test weir_max_loss" in project.build(expect=1).output
    project.weir("accept", "a/2024-01-01.csv", "--reason", "it is shorter")
    send(project, "a/2024-01-02.csv", "5,5", "id,m")
    project.build(expect=1)
    assert (
        "would let in none of its rows" in project.weir("accept", "a/2024-01-02.csv", "--reason", "x", expect=1).output
    )
    project.weir("discard", "a/2024-01-02.csv", "--reason", "renamed")
    project.build()
    assert table(project, "a") == [(1, 1)]


def test_a_beginning_that_comes_again_counts_once_and_new_duplicates_are_a_loss(project):
    for feed in ("before", "after"):
        project.add_feed(feed, COLUMNS, files="log.csv", when_overwritten="append")
    project.add_feed("twice", COLUMNS, when_repeated="count")
    for day in (1, 2):
        send(project, f"twice/2024-01-0{day}.csv", "1,1")
    for before, after in [("1,1", "1,1"), ("2,2", "1,1 3,3"), ("1,1", "1,1"), ("1,1 3,3", "1,1")]:
        send(project, "before/log.csv", before)
        send(project, "after/log.csv", after)
        project.build()
    assert table(project, "before") == [(1, 1), (2, 2), (3, 3)]
    assert table(project, "after") == [(1, 1), (3, 3)]

    project.add_feed("twice", COLUMNS, when_repeated="ignore")
    assert "twice would lose 1 of its 2 published rows" in project.build(expect=1).output


def test_a_row_that_returns_does_not_hide_one_that_leaves(project):
    feeds = {"changed": "2,21", "deleted": "2,0"}
    for feed in feeds:
        project.add_feed(feed, COLUMNS, key="id", deleted_when="n = 0")
        send(project, f"{feed}/2024-01-01.csv", "1,10 2,20")
        send(project, f"{feed}/2024-01-02.csv", "1,11")
    project.build()
    for feed, row in feeds.items():
        send(project, f"{feed}/2024-01-03.csv", row)
        project.weir("discard", f"{feed}/2024-01-02.csv", "--reason", "wrong")
    output = project.build(expect=1).output
    assert "changed: 1 replaced by later rows" in output and "deleted would lose 1 of its 2" in output


def test_a_file_that_repeats_the_rows_of_another_is_held_until_the_contract_says_what_they_are(project):
    def rows(ids):
        return " ".join(f"{id},{id}" for id in ids)

    seconds = {"running": range(39, -1, -1), "dump": [9, 4, 1, 2, 3], "meant": range(5), "chance": [0, 1, 7, 8, 9]}
    seconds["daily"] = range(5)
    for feed, ids in seconds.items():
        project.add_feed(feed, COLUMNS, files="*.csv" if feed == "meant" else "{date}.csv")
        send(project, f"{feed}/2024-01-01.csv", rows(range(4)))
        send(project, f"{feed}/2024-01-02.csv", rows(ids))
    project.write("models/every_day.sql", "select * from {{ ref('stg_daily') }}")
    project.write("models/by_day.sql", "select _batch_date as day, id, n from {{ ref('every_day') }}")
    project.add_feed(
        "shops", COLUMNS | {"shop": ("varchar", {"meta": {"from_path": "shop"}})}, files="{shop}_{date}.csv"
    )
    shops = {"york": range(4), "Copy of york": [0, 1, 2, 9], "new york": range(3, 7), "yorkley": range(4)}
    for shop, ids in shops.items():
        send(project, f"shops/{shop}_2024-01-01.csv", rows(ids))
    stray = project.deliver("chance/2024-01-01_corrected.csv", "id,n\n0,1\n")
    output = project.build(expect=1).output
    assert "may be a correction of chance/2024-01-01.csv" in output
    stray.unlink()
    assert "rows are also in running/2024-01-01.csv" in output and "a copy of shops/york_2024-01-01.csv" in output
    assert project.rows("select path from audit.deliveries where status = 'held' order by 1") == [
        ("dump/2024-01-02.csv",),
        ("meant/2024-01-02.csv",),
        ("running/2024-01-02.csv",),
        ("shops/Copy of york_2024-01-01.csv",),
    ]
    project.weir("discard", "shops/Copy of york_2024-01-01.csv", "--reason", "a copy")
    project.add_feed("running", COLUMNS, key="id")
    project.add_feed("dump", COLUMNS, extract="full")
    project.add_feed("meant", COLUMNS, files="*.csv", extract="incremental")
    project.build()
    assert [len(table(project, feed)) for feed in seconds] == [40, 5, 9, 9, 9]


def test_a_build_that_was_killed_once_it_had_published_is_what_the_next_is_set_against(project):
    project.add_feed("a", COLUMNS)
    send(project, "a/2024-01-01.csv", "1,1")
    project.build()
    with project.connect() as connection:
        connection.execute("create table noted as from raw._published")
    send(project, "a/2024-01-02.csv", "2,2 3,3 4,4")
    project.build()
    with project.connect() as connection:
        connection.execute("delete from raw._published; insert into raw._published from noted")
        connection.execute("update audit.runs set outcome = null, release_id = null where run_number = 2")
    send(project, "a/2024-01-02.csv", "2,2")
    assert "a would lose 2 of its 4 published rows" in project.build(expect=1).output


def test_a_copy_that_stalled_gives_way_to_the_whole_file_in_every_kind_of_feed(project):
    kinds = {"rows": {}, "keyed": {"key": "id"}, "full": {"extract": "full"}, "dump": {"extract": "full", "key": "id"}}
    paths = {}
    for kind, settings in kinds.items():
        for name, files, file in [("dated", "{date}.csv", "2024-01-01.csv"), ("undated", "a.csv", "a.csv")]:
            project.add_feed(f"{name}_{kind}", COLUMNS, LENIENT, files=files, **settings)
            paths[f"{name}_{kind}"] = f"{name}_{kind}/{file}"
    project.add_feed("log", COLUMNS, files="a.csv", when_overwritten="append", extract="incremental")
    whole = "id,n\n1,10\n2,20\n3,30\n"

    def copy(cut, log_cut):
        for path in paths.values():
            project.deliver(path, whole[:cut])
        project.deliver("log/a.csv", whole[:log_cut])

    # The log has landed before, when it was two rows long, and a new copy of it stalls after one.
    for cuts in [(10, 15), (13, 10)]:
        copy(*cuts)
        project.dbt("run", "--select", "screened_log")
    copy(None, None)
    project.build()
    assert {feed: table(project, feed) for feed in [*paths, "log"]} == {
        feed: [(1, 10), (2, 20), (3, 30)] for feed in [*paths, "log"]
    }
    assert project.rows("select distinct status from audit.deliveries where revision < 3") == [("superseded",)]


def test_a_copy_of_an_overwritten_file_is_held_though_that_was_also_gzipped(tmp_path):
    project, first = Project.empty(tmp_path), "id,n\n3,47\n"
    project.add_feed("visits", {"id": "integer", "n": "integer"}, when_repeated="ignore")
    project.deliver("visits/2024-01-12.csv", first)
    project.build()
    project.deliver("visits/2024-01-12.csv.gz", gzip.compress(first.encode()))
    project.deliver("visits/2024-01-12.csv", first + "2,34\n")
    project.deliver("visits/2024-01-16.csv", first)
    assert "visits/2024-01-16.csv is held: it is a copy of" in project.build(expect=1).output
    assert project.rows("select id from stg_visits order by id") == [(2,), (3,)]
