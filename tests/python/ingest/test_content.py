"""A file's content is its unpacked bytes, and a version that begins with all of another takes its place."""

import gzip
from hashlib import sha256

import pytest

from harness import Project
from weir.ingest.landing.content import Content, measure
from weir.ingest.readers import limits

COLUMNS = {"id": "varchar", "amount": "decimal(9, 2)"}
WHOLE = b"id,amount\nA,1\nC,1250.00\n"


def test_packing_changes_nothing_and_a_whole_file_supersedes_its_beginning(tmp_path):
    project, feeds = Project.empty(tmp_path), ("packed", "repacked", "halved", "cut", "rotated")
    for feed in (*feeds, "other"):
        project.add_feed(feed, COLUMNS, files="e.csv", when_overwritten="append")
    project.deliver("packed/e.csv", WHOLE)
    project.deliver("repacked/e.csv.gz", gzip.compress(WHOLE, mtime=1))
    project.deliver("halved/e.csv", WHOLE[:-6])
    project.deliver("cut/e.csv.gz", gzip.compress(WHOLE)[:-9])
    project.deliver("rotated/e.csv", WHOLE[:10])
    project.deliver("other/e.csv", "id,amount\nB,2\n")
    assert "cut/e.csv.gz is refused" in project.build(expect=1).output
    assert project.rows("select count(distinct landed_at) from raw._deliveries") == [(1,)]

    project.deliver("packed/e.csv.gz", gzip.compress(WHOLE))
    (project.home / "inbox/packed/e.csv").unlink()
    project.deliver("repacked/e.csv.gz", gzip.compress(WHOLE, mtime=2))
    project.deliver("halved/e.csv.gz", gzip.compress(WHOLE))
    project.deliver("cut/e.csv.gz", gzip.compress(WHOLE))
    project.deliver("rotated/e.csv", WHOLE[:14])
    project.deliver("rotated/e.csv.gz", gzip.compress(WHOLE[:10]))
    project.deliver("other/e.csv", WHOLE)
    project.build()
    project.deliver("rotated/e.csv", WHOLE)
    project.build()
    for feed in feeds:
        assert project.published(f"from {feed} order by id") == [("A", 1), ("C", 1250)], feed
    assert project.published("from other order by id") == [("A", 1), ("B", 2), ("C", 1250)]
    logged = project.rows("select sha256, content, size from raw._deliveries where feed = 'repacked'")
    assert logged == [(sha256(gzip.compress(WHOLE, mtime=1)).hexdigest(), sha256(WHOLE).hexdigest(), len(WHOLE))]


@pytest.mark.parametrize("first", [0, 3, 4, 8, len(WHOLE), len(WHOLE) + 1])
def test_a_beginning_is_hashed_wherever_it_ends(tmp_path, monkeypatch, first):
    monkeypatch.setattr(limits, "BATCH_BYTES", 4)
    (file := tmp_path / "a.csv.gz").write_bytes(gzip.compress(WHOLE))
    beginning = sha256(WHOLE[:first]).hexdigest() if first <= len(WHOLE) else None
    assert measure(file, first) == Content(sha256(WHOLE).hexdigest(), len(WHOLE), beginning)


def test_a_file_beyond_the_unpacking_limit_has_no_content(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    (file := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0" * 1_000_000))
    assert measure(file) == measure(tmp_path / "absent.csv") == Content()
