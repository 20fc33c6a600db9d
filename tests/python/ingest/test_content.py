"""A file's content is its unpacked bytes, and a version that begins with all of another takes its place."""

import gzip
from hashlib import sha256

from harness import Project
from weir.ingest.landing.archives import File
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


def test_a_rotated_log_counts_once_and_files_that_only_start_alike_count_each(tmp_path):
    def log(*ids):
        return "id,amount\n" + "".join(f"{id},1\n" for id in ids)

    steps = {
        "rotated": [
            {"log": "a"},
            {"log": "ab"},
            {"log.1": "abc", "log": "d"},
            {"log.2": "abc", "log.1": "de", "log": ""},
        ],
        "copied": [{"log": "a"}, {"log.1": "a"}, {"log.1": "ab"}, {"log": "c"}],
        "apart": [{"x": "a", "y": "ab"}, {"z": "abc"}, {}, {}],
        "forked": [{"x": "", "y": ""}, {"x": "a"}, {"y": "bc"}, {"x": "ade"}],
    }
    project = Project.empty(tmp_path)
    for feed in steps:
        project.add_feed(feed, COLUMNS, files="*.csv", when_overwritten="append")
    for step in zip(*steps.values(), strict=True):
        for feed, files in zip(steps, step, strict=True):
            for name, ids in files.items():
                project.deliver(f"{feed}/{name}.csv", log(*ids))
        assert "fewer" not in project.build().output
    found = [project.published(f"select string_agg(id, '' order by id) from {feed}")[0][0] for feed in steps]
    assert found == ["abcde", "abc", "aaabbc", "abcde"]


def test_a_beginning_is_hashed_wherever_it_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 4)
    (file := tmp_path / "a.csv.gz").write_bytes(gzip.compress(WHOLE))
    lengths = [0, 3, 4, 5, 6, 8, len(WHOLE)]
    beginnings = {sha256(WHOLE[:length]).hexdigest() for length in lengths}
    assert measure(File(file), [*lengths, 99]) == Content(sha256(WHOLE).hexdigest(), len(WHOLE), beginnings)
    assert measure(File(file), [99]).beginnings == set()


def test_a_file_beyond_the_unpacking_limit_has_no_content(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    (file := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0" * 1_000_000))
    assert measure(File(file)) == measure(File(tmp_path / "absent.csv")) == Content()
