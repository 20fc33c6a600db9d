"""Full extracts, deletions and history. Each test has several feeds, so that one build shows several rules."""

import random
from datetime import date, datetime, timedelta

import pytest

from harness import Project, rule
from weir.state.decisions import decide
from weir.state.home import Home

COLUMNS = {"id": "integer", "n": "integer"}
LENIENT = [rule("weir.max_reject_ratio", ratio=1), rule("weir.max_loss", ratio=1)]


@pytest.fixture
def project(tmp_path):
    return Project.empty(tmp_path)


def send(project, path, rows, header="id,n"):
    project.deliver(path, "\n".join([header, *rows.split()]) + "\n")


def staged(project, feed):
    return project.rows(f"select id, n, _is_stale from stg_{feed} order by all")


def history(project, feed):
    query = f"select id, n, day(valid_from), day(valid_to), is_deleted from history_{feed} order by id, valid_from"
    return project.rows(query)


def add_history(project, feed):
    project.write(f"models/history_{feed}.sql", f"{{{{ weir.history('{feed}') }}}}")


def test_a_dump_keeps_every_version_and_a_late_one_slots_in(project):
    project.add_feed("a", COLUMNS, LENIENT, extract="full", key="id")
    add_history(project, "a")
    send(project, "a/2024-01-01.csv", "1,10 2,20 3,30")
    send(project, "a/2024-01-03.csv", "1,10 2,x 4,40")
    assert "1 key(s) of a keep an older row" in project.build().output
    assert staged(project, "a") == [(1, 10, False), (2, 20, True), (4, 40, False)]

    send(project, "a/2024-01-04.csv", "1,11 2,x 3,30")
    output = project.build().output
    assert "a: 1 deleted" in output and "a: 1 replaced by later rows with other values" in output
    assert staged(project, "a") == [(1, 11, False), (2, 20, True), (3, 30, False)]

    send(project, "a/2024-01-02.csv", "2,21 3,30")
    project.build()
    assert staged(project, "a") == [(1, 11, False), (2, 21, True), (3, 30, False)]
    assert history(project, "a") == [
        *[(1, 10, 1, 2, True), (1, 10, 3, 4, False), (1, 11, 4, None, False)],
        *[(2, 20, 1, 2, False), (2, 21, 2, None, False)],
        *[(3, 30, 1, 3, True), (3, 30, 4, None, False), (4, 40, 3, 4, True)],
    ]
    assert "deleted by a/2024-01-04.csv" in project.weir("explain", "key", "a", "4").output

    send(project, "a/2024-01-05.csv", "1,11 2,22 3,30")
    project.build()
    assert [part for part, run in project.parts("stg_a").items() if run == 4] == ["5"]
    project.weir("discard", "a/2024-01-05.csv", "--reason", "wrong")
    assert "in files that were discarded" in project.build().output
    assert staged(project, "a") == [(1, 11, False), (2, 21, True), (3, 30, False)]


def test_dumps_that_are_built_a_few_at_a_time_have_the_fates_and_profiles_of_all_at_once(project):
    project.add_monitored_feed("a", COLUMNS, LENIENT, extract="full", key="id")
    rng, values = random.Random(1), dict.fromkeys(range(20), 0)
    for day in range(56):
        values[rng.randrange(20)] = rng.randrange(3)
        rows = [f"{id},{n}" for id, n in values.items()]
        rows[rng.randrange(4)] = rows[rng.randrange(4)]  # One key comes twice, and so hides that it was missing.
        bad = rng.randrange(4, 7)
        rows[bad] = f"{bad},x"
        send(project, f"a/{date(2024, 1, 1) + timedelta(day)}.csv", " ".join(rows))
        if day == 0:
            project.build()

    def tables():
        fates = project.rows("select * exclude (_built_in) from weir_state.stg_a__fates order by all")
        return fates, project.rows("select * replace (round(value, 6) as value) from profile_a order by all")

    project.build()  # Too many at once for any key to count as steady.
    at_once = tables()
    project.build("--full-refresh", "--vars", "weir_batch_rows: 140")
    assert tables() == at_once
    for model in ("stg_a", "profile_a"):
        assert (project.root / f"target/run/trial/models/{model}.sql").read_text().count("insert into") == 8


def test_a_deletion_needs_only_its_key_and_leaves_earlier_references_valid(project):
    columns = {"id": "integer", "n": ("integer", "not_null"), "op": "varchar", "changed": "timestamp"}
    project.add_feed("marked", columns, LENIENT, key="id", latest_by="changed", deleted_when="op = 'D'")
    project.add_feed("dumped", COLUMNS, LENIENT, extract="full", key="id")
    add_history(project, "marked")
    for parent in ("marked", "dumped"):
        child = {"id": "integer", "n": ("integer", rule("relationships", to=f"ref('stg_{parent}')", field="id"))}
        project.add_feed(f"of_{parent}", child, LENIENT[:1], [parent])
        send(project, f"of_{parent}/2024-01-02.csv", "1,1 2,2")
    send(project, "marked/2024-01-01.csv", "1,10,U,2024-01-01 2,20,U,2024-01-01", "id,n,op,changed")
    send(project, "dumped/2024-01-01.csv", "1,10 2,20")
    project.build()

    send(project, "marked/2024-01-04.csv", "2,,D,2024-01-03 1,10,U,2024-01-03 1,,U,2024-01-04", "id,n,op,changed")
    send(project, "dumped/2024-01-03.csv", "1,10")
    for parent in ("marked", "dumped"):
        send(project, f"of_{parent}/2024-01-05.csv", "3,1 4,2")
    assert "marked: 1 deleted" in project.build().output
    assert staged(project, "marked") == [(1, 10, True)]
    assert history(project, "marked") == [(1, 10, 1, None, False), (2, 20, 1, 3, True)]
    for parent in ("marked", "dumped"):
        assert project.published(f"select id from of_{parent} order by id") == [(1,), (2,), (3,)]
    assert "No table changed" in project.build("--full-refresh").output
    assert (
        "is not in stg_dumped"
        in project.weir("check", "of_dumped", project.write("2024-01-09.csv", "id,n\n9,2\n"), expect=1).output
    )
    project.weir("check", "of_dumped", project.write("2024-01-01.csv", "id,n\n9,2\n"))

    project.add_feed("dumped", COLUMNS, extract="full")
    assert "needs id to be in the key of dumped" in project.build(expect=1).output


def test_an_extract_that_is_empty_misdated_incomplete_or_in_doubt_is_held(project):
    feeds = ("empty", "misdated", "parts", "versions", "doubtful", "unread")
    for feed in feeds:
        project.add_feed(
            feed, COLUMNS, LENIENT[:1], extract="full", files="{date}*.csv", **{"key": "id"} if feed == "unread" else {}
        )
        send(project, f"{feed}/2024-01-01{'_part1' * (feed == 'parts')}.csv", " ".join(f"{n},1" for n in range(10)))
    send(project, "parts/2024-01-01_part2.csv", "10,1")
    project.build()
    assert len(staged(project, "parts")) == 11

    ten = " ".join(f"{n},2" for n in range(10))
    send(project, "empty/2024-01-02.csv", "")
    send(project, "misdated/2062-01-02.csv", ten.replace(",2", ",9"))
    for path in ("misdated/2024-01-03", "parts/2024-01-02_part1", "versions/2024-01-01_v10", "doubtful/2024-01-01_b"):
        send(project, f"{path}.csv", ten)
    send(project, "versions/2024-01-01_v9.csv", ten.replace(",2", ",9"))
    send(project, "unread/2024-01-02.csv", ten.replace("9,", "x,"))
    output = project.build(expect=1).output
    for words in (
        "0 rows and the one before had 10",
        "after the day that it landed",
        "1 file(s) and the one before had 2",
        "Put {part}",
        "whose key cannot be read",
    ):
        assert words in output
    assert {row[1] for feed in ("misdated", "versions") for row in staged(project, feed)} == {2}
    assert project.rows("select complete_through from audit.watermarks where feed = 'misdated'") == [
        (datetime(2024, 1, 3).date(),)
    ]

    project.weir("accept", "empty/2024-01-02.csv", "unread/2024-01-02.csv", "--reason", "it is so")
    project.weir("discard", "misdated/2062-01-02.csv", "--reason", "misdated")
    send(project, "parts/2024-01-02_part2.csv", "10,2")
    project.add_feed("doubtful", COLUMNS, extract="full", files=["{date}.csv", "{date}_{version}.csv"])
    assert "empty: 10 in files that a later one replaces, with 10 fewer" in project.build().output
    assert [len(project.published(f"from {feed}")) for feed in feeds] == [0, 10, 11, 10, 10, 9]


def test_the_history_of_a_dump_keeps_personal_values_back(project):
    project.add_feed("a", {"id": "integer", "n": ("integer", {"meta": {"personal": True}})}, extract="full", key="id")
    project.write("models/versions.sql", "{{ config(meta={'publish': true}) }} {{ weir.history('a') }}")
    send(project, "a/2024-01-01.csv", "1,10")
    project.build()
    assert [row[0] for row in project.published("describe versions")] == [
        "id",
        "valid_from",
        "valid_to",
        "is_current",
        "is_deleted",
    ]


def test_a_dump_is_stale_deleted_or_short_by_its_own_rows_alone(project):
    project.add_feed("twice", COLUMNS, LENIENT, extract="full", key="id")
    project.add_feed("late", COLUMNS, extract="full", key="id")
    project.add_feed("emptied", COLUMNS, LENIENT, extract="full", key="id")
    project.add_feed("parts", COLUMNS, extract="full", key="id", files="{date}_{part}.csv")
    project.add_feed(
        "back", {"id": "integer", "n": "date", "v": "integer"}, LENIENT, extract="full", key="id", latest_by="n"
    )
    add_history(project, "back")
    send(project, "twice/2024-01-01.csv", "1,10 1,x 2,x 2,20")
    send(project, "late/2024-01-02.csv", "1,1 2,2")
    send(project, "emptied/2024-01-01.csv", "1,1")
    send(project, "parts/2024-01-01_1.csv", "1,1 2,2")
    send(project, "parts/2024-01-01_2.csv", "3,3 4,4")
    for day, rows in {2: "1,2024-01-01,1", 4: "", 6: "1,2024-01-01,1", 8: "1,2024-01-03,2"}.items():
        send(project, f"back/2024-01-0{day}.csv", rows, "id,n,v")
    project.build()
    assert staged(project, "twice") == [(1, 10, True), (2, 20, False)]
    versions = "select v, day(valid_from), day(valid_to), is_deleted from history_back order by valid_from"
    assert project.rows(versions) == [(1, 1, 4, True), (2, 6, None, False)]

    send(project, "twice/2024-01-02.csv", "1,x 2,20")
    send(project, "late/2024-01-01.csv", "8,8 9,9")
    send(project, "emptied/2024-01-02.csv", "1,1 2,2")
    send(project, "emptied/2024-01-03.csv", "")
    assert "- late:" not in project.build().output
    assert staged(project, "twice") == [(1, 10, True), (2, 20, False)]

    send(project, "parts/2024-01-02_1.csv", "1,1 2,x")
    project.build(expect=1)
    project.weir("accept", "parts/2024-01-02_1.csv", "--reason", "one bad cell")
    send(project, "parts/2024-01-02_2.csv", "3,3")
    assert "2024-01-02_2.csv is held: its extract has 3 rows" in project.build(expect=1).output


def test_a_row_that_enters_quarantine_is_named_though_another_leaves_it(project):
    reference = rule("relationships", to="ref('stg_parents')", field="id")
    project.add_feed("parents", {"id": "integer"}, LENIENT)
    project.add_feed("children", {"id": "integer", "n": ("integer", reference)}, LENIENT[:1], ["parents"])
    send(project, "parents/2024-01-01.csv", "1", "id")
    send(project, "children/2024-01-01.csv", "7,1 8,2 9,3")
    project.build()
    send(project, "parents/2024-01-01.csv", "2", "id")
    project.build("--select", "+stg_children", expect=1)
    assert "children would lose 1 of its 1 published rows" in project.build(expect=1).output
    project.weir("accept", "children", "--reason", "its parent was a mistake")
    assert "- children: 1 now in quarantine" in project.build().output
    assert project.published("from children") == [(8, 2)]
    assert "- children:" not in project.build().output


def test_names_that_leave_an_extract_in_doubt_hold_it(project):
    doubtful = {
        "timed": ("{date}_*.csv", ["_230001_part1", "_230007_part2"], "has a part that its own lacks"),
        "again": ("{date}_{part}.csv", ["_1", "_2", "_2 (1)"], "has a part twice"),
        "recut": ("{date}_*.csv", ["_1of1", "_2of2"], "numbered in two ways"),
        "split": ("{date}*.csv", ["", "_part1", "_part2"], "numbered in two ways"),
        "same": ("{date}*.csv", ["_v2", " (2)"], "has a part twice"),
        "worded": ("{date}_{version}.csv", ["_draft", "_corrected"], "or whether one replaces the other"),
        "short": ("{date}_*.csv", ["_1of3", "_2of3"], "has 2 of its 3 parts"),
        "gap": ("{date}_{part}.csv", ["_1", "_3"], "parts skip 1"),
        "from_zero": ("{date}_*.csv", ["_part0", "_part2"], "parts skip 1"),
    }
    for feed, (pattern, names, _) in doubtful.items():
        project.add_feed(feed, COLUMNS, extract="full", files=pattern)
        for number, name in enumerate(names):
            send(project, f"{feed}/2024-01-01{name}.csv", f"{number},1")
    project.add_feed("undated", COLUMNS, extract="full", key="id", files="*.csv")
    send(project, "undated/x.csv", "1,1")
    send(project, "undated/x (1).csv", "1,2")
    project.build(expect=1)
    send(project, "undated/x.csv", "1,3")
    project.build(expect=1)
    held = dict(project.rows("select feed, reason from audit.deliveries where status = 'held'"))
    assert "overwritten after a file that its name ranks later" in held.pop("undated")
    assert held.keys() == doubtful.keys()
    assert [feed for feed, (_, _, reason) in doubtful.items() if reason not in held[feed]] == []

    project.add_feed("timed", COLUMNS, extract="full", files="{date}_{part}.csv")
    send(project, "short/2024-01-01_3of3.csv", "2,1")
    send(project, "gap/2024-01-01_2.csv", "2,1")
    send(project, "from_zero/2024-01-01_part1.csv", "2,1")
    replaced = {"again": "_2", "recut": "_2of2", "split": "", "same": "_v2", "worded": "_draft"}
    for path in ["undated/x (1).csv", *(f"{feed}/2024-01-01{name}.csv" for feed, name in replaced.items())]:
        decide(Home(project.home / "warehouse.duckdb"), path, None, "discard", "replaced")
    project.build()
    ids = {feed: [id for (id,) in project.published(f"select id from {feed} order by id")] for feed in doubtful}
    assert ids == {
        "timed": [0, 1],
        "again": [0, 2],
        "recut": [0],
        "split": [1, 2],
        "same": [1],
        "worded": [1],
        "short": [0, 1, 2],
        "gap": [0, 1, 2],
        "from_zero": [0, 1, 2],
    }
    assert staged(project, "undated") == [(1, 3, False)]


def test_a_correction_doubles_nothing_and_a_deletion_needs_its_time(project):
    project.add_feed("cased", COLUMNS, files="x_{date}.csv")
    project.add_feed("copied", COLUMNS, when_repeated="ignore")
    project.add_feed("marked", COLUMNS | {"op": "varchar"}, LENIENT, key="id", latest_by="n", deleted_when="op = 'D'")
    for path in ("cased/x_2024-01-01.csv", "copied/2024-01-01.csv", "copied/2024-01-02.csv"):
        send(project, path, "1,1")
    send(project, "marked/2024-01-01.csv", "1,1,U 1,,D 2,,U", "id,n,op")
    project.build()
    assert project.rows("select record_number, reason from audit.quarantine") == [(2, "is required in a deletion")]

    send(project, "cased/X_2024-01-01.CSV", "1,2")
    send(project, "copied/2024-01-01.csv", "1,2")
    assert "copied/2024-01-02.csv is held: it is a copy of" in project.build(expect=1).output
    project.weir("discard", "copied/2024-01-02.csv", "--reason", "sent twice")
    project.build()
    assert project.published("from cased") == project.published("from copied") == [(1, 2)]
