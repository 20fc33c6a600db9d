"""Files that may still be growing, an inbox that is gone, and feeds that change their name or end."""

import os
import shutil
import time

import pytest

from harness import Project
from weir.ingest.landing.content import may_be_growing
from weir.ingest.landing.strays import namesakes
from weir.scaffold.writing import write_new
from weir.state.files import FRESH_SECONDS, backdate, is_fresh

COLUMNS = {"id": "integer", "n": "integer"}


def test_a_stray_file_may_be_named_after_a_delivery():
    alike = ["f/Copy of PAY_1.csv", "f/pay_1 (2).csv", "f/pay_1_corrected.csv.gz", "f/pay_1b.csv"]
    others = ["f/pay_10.csv", "f/repay_1.csv", "f/pay_1_notes.txt", "f/done/pay_1.csv", "f/pay_1.csv", "f/_.csv"]
    assert list(namesakes(alike + others, ["f/pay_1.csv"])) == [(stray, "f/pay_1.csv") for stray in alike]


@pytest.mark.parametrize(
    ("name", "content", "age", "is_left"),
    [
        ("a.csv", b"id\n1", 0, True),
        ("a.csv", b"", 0, True),
        ("a.jsonl", b'{"id": 1', 0, True),
        ("a.csv", b"id\n1", FRESH_SECONDS, False),
        ("a.csv", b"id\n1", -3600, False),
        ("a.csv", b"id\r1\r", 0, False),
        ("a.csv", "id\n1\n".encode("utf-16"), 0, False),
        ("a.csv.gz", b"1", 0, False),
        ("a.parquet", b"PAR1", 0, False),
    ],
)
def test_only_fresh_text_without_a_last_line_end_may_be_growing(tmp_path, name, content, age, is_left):
    (file := tmp_path / name).write_bytes(content)
    os.utime(file, (time.time() - age,) * 2)
    assert may_be_growing(file, None) is is_left


def test_a_file_that_weir_copies_is_not_fresh(tmp_path):
    (tmp_path / "a.csv").write_text("id\n1")
    write_new({tmp_path / "inbox/a.csv": tmp_path / "a.csv"})
    assert not is_fresh(tmp_path / "inbox/a.csv")


def test_a_file_cut_short_waits_for_the_next_run_and_a_missing_inbox_is_named(tmp_path):
    project = Project.empty(tmp_path)
    project.add_feed("a", COLUMNS)
    project.deliver("a/2024-01-01.csv", "id,n\n1,1\n")
    file = project.deliver("a/2024-01-02.csv", "id,n\n2,12")

    def while_fresh(*arguments):
        """However long the command takes to start."""
        command = project.start(*arguments, log=(log := project.write("command.log", "")))
        while command.is_alive():
            os.utime(file, (time.time() + FRESH_SECONDS - 1,) * 2)
            command.join(FRESH_SECONDS * 1.5)
        assert command.exitcode == 0, log.read_text()
        return log.read_text()

    while_fresh("weir", "check", "a", file)
    assert "still being written: a/2024-01-02.csv" in while_fresh("dbt", "build")
    assert project.published("from a") == [(1, 1)]
    assert not (project.home / ".last_green_build.json").exists()
    backdate(file)
    assert "inbox" not in project.weir("run").output
    assert project.published("from a order by id") == [(1, 1), (2, 12)]

    shutil.rmtree(project.home / "inbox")
    assert f"the inbox {project.home / 'inbox'} is missing" in project.weir("run").output


def remove(project, feed):
    for file in project.root.glob(f"models/*{feed}.*"):
        file.unlink()


def test_a_feed_is_renamed_with_its_history_or_retired_on_purpose(tmp_path):
    project = Project.empty(tmp_path)
    for feed in ("old", "ended"):
        project.add_feed(feed, COLUMNS)
    for day in (1, 2, 3):
        project.deliver(f"old/2024-01-0{day}.csv", f"id,n\n{day},0\n")
    project.deliver("ended/2024-01-01.csv", "id,n\n9,9\n")
    project.build()
    project.weir("dataset", "pin", "before")
    project.weir("discard", "old/2024-01-03.csv", "--reason", "a test file")

    remove(project, "old"), remove(project, "ended")
    shutil.rmtree(project.home / "inbox/ended")
    (project.home / "inbox/old/2024-01-01.csv").unlink()
    (project.home / "inbox/old").rename(project.home / "inbox/new")
    project.add_feed("new", COLUMNS)
    output = project.build(expect=None).output
    assert "renamed_from: old" in output and "weir retire ended" in output
    assert project.rows("select count(*) from raw._deliveries") == [(4,)]

    project.add_feed("new", COLUMNS, renamed_from="old")
    (project.root / "models/new.sql").rename(project.root / "models/old.sql")
    assert "Feeds that have: ended, old" in project.weir("retire", "endd", "--reason", "x", expect=1).output
    project.weir("retire", "ended", "--reason", "closed")
    assert "new: 1 in files that were discarded (new/2024-01-03.csv)" in project.build().output
    assert project.published("from old order by id") == [(1, 0), (2, 0)]
    assert project.rows("select path, revision, status from audit.deliveries order by path") == [
        (f"new/2024-01-0{day}.csv", 1, status) for day, status in enumerate(["accepted", "accepted", "discarded"], 1)
    ]
    assert "is verified" in project.weir("dataset", "verify", "before", "--table", "old").output

    project.add_feed("ended", COLUMNS)
    project.build()
    assert project.published("from ended") == [(9, 9)]
    remove(project, "ended")
    project.edit("models/new.yml", "renamed_from: old", "renamed_from: ended")
    assert "cannot be merged" in project.build(expect=None).output
    project.edit("models/new.yml", "renamed_from: ended", "renamed_from: old")
    assert "no contract owns them" in project.build(expect=None).output
