"""A position moves with its files or not at all, and goes back with the warehouse."""

import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from harness import Project
from pulled import Pulled
from weir.errors import WeirError

COLUMNS = {"id": "integer"}
SETTINGS = {"extract": "events", "key": "id", "latest_by": "id", "pull": {"type": "webhook", "secret_env": "UNUSED"}}


class Killed(BaseException):
    pass


def send(outlet, upto):
    """Pull the numbers that follow the position, in two files."""
    ids = range(outlet.position.get("id", 0) + 1, upto + 1)
    for some in filter(None, (ids[:1], ids[1:])):
        outlet.draft(".jsonl").write_text("".join(f'{{"id": {id}}}\n' for id in some))
    outlet.commit({"id": upto})


def in_inbox(feed):
    files = sorted((feed.home.inbox / "feed").glob("*.jsonl"))
    return [json.loads(line)["id"] for file in files for line in file.read_text().splitlines()]


def test_a_crash_at_any_step_loses_and_doubles_nothing(tmp_path, monkeypatch):
    for step in count():
        feed, steps = Pulled(tmp_path / str(step), COLUMNS, **SETTINGS), count()
        send(feed.outlet(), 3)

        def failing(real, steps=steps, step=step):
            def call(*arguments):
                if next(steps) == step:
                    raise Killed
                return real(*arguments)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing(Path.replace))
            patch.setattr(os, "fsync", failing(os.fsync))
            try:
                send(feed.outlet(), 6)
                break
            except Killed:
                pass
        send(feed.outlet(), 9)
        assert in_inbox(feed) == list(range(1, 10))
        assert not list(feed.home.inbox.rglob("*.draft"))
    assert step > 6


def test_files_keep_their_order_when_the_clock_goes_back(tmp_path, monkeypatch):
    feed = Pulled(tmp_path, COLUMNS, **SETTINGS)
    send(feed.outlet(), 2)
    monkeypatch.setattr("time.time_ns", lambda: 10**18)
    send(feed.outlet(), 4)
    assert in_inbox(feed) == [1, 2, 3, 4]


def test_a_file_that_is_lost_before_it_lands_is_pulled_again(tmp_path):
    feed = Pulled(tmp_path, COLUMNS, **SETTINGS)
    send(feed.outlet(), 2)
    send(feed.outlet(), 4)
    max(feed.home.inbox.glob("feed/*.jsonl")).unlink()
    assert feed.outlet().position == {"id": 2}


@pytest.mark.parametrize("name", ["../a.csv", "/a.csv", "a/../../b.csv", ".pull/1.json", "a\0.csv", ""])
def test_a_name_cannot_leave_the_inbox(tmp_path, name):
    with pytest.raises(WeirError, match="leads out of the inbox"):
        Pulled(tmp_path, COLUMNS, **SETTINGS).outlet().draft_named(name)


def test_a_file_that_has_not_landed_is_not_overwritten(tmp_path):
    feed = Pulled(tmp_path, COLUMNS, **SETTINGS)
    (outlet := feed.outlet()).draft_named("a.csv").write_text("id\n1\n")
    outlet.commit({"a.csv": 1})
    assert feed.outlet().draft_named("a.csv") is None


def test_a_renamed_feed_brings_along_what_it_had_pulled(tmp_path):
    old = Pulled(tmp_path, COLUMNS, **SETTINGS)
    old.contract = old.contract.model_copy(update={"feed": "old"})
    send(old.outlet(), 3)
    feed = Pulled(tmp_path, COLUMNS, **SETTINGS, renamed_from="old")
    assert (feed.outlet().position, in_inbox(feed)) == ({"id": 3}, [1, 2, 3])
    assert not list(feed.home.inbox.glob("old/**/*.json*"))


@pytest.mark.parametrize("pull", [SETTINGS["pull"], {"type": "rest", "url": "http://127.0.0.1/x"}])
def test_json_must_keep_text_that_looks_like_a_null(tmp_path, pull):
    with pytest.raises(WeirError, match=r"Add: nulls: \[\]"):
        Pulled(tmp_path, COLUMNS, **SETTINGS | {"pull": pull, "nulls": None})


def test_landed_files_go_and_a_backup_takes_its_position_back(tmp_path):
    project = Project.empty(tmp_path / "project")
    project.add_feed("feed", COLUMNS, **SETTINGS, nulls=[], files="{date:%Y-%m-%d_%H%M%S}_{version}.*")
    feed = Pulled(project.home, COLUMNS, **SETTINGS)
    send(feed.outlet(), 3)
    project.build()
    assert list(feed.home.inbox.glob("feed/**/*.*")) == [feed.home.inbox / "feed/.pull"]
    shutil.copy(feed.home.warehouse, tmp_path / "backup")

    send(feed.outlet(), 5)
    project.build()
    assert project.published("select list(id order by id) from feed") == [([1, 2, 3, 4, 5],)]
    assert feed.outlet().position == {"id": 5}
    shutil.copy(tmp_path / "backup", feed.home.warehouse)
    assert feed.outlet().position == {"id": 3}
