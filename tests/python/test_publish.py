"""Publishing, against real DuckDB files and real processes."""

import hashlib
import itertools
import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from weir.cli import main
from weir.errors import WeirError
from weir.names import identifier, literal
from weir.publish import (
    Mart,
    Outcome,
    content_hash,
    current_release,
    list_releases,
    pin,
    pins,
    publish,
    rollback,
    scan,
    unpin,
)
from weir.publish.disk import exclusively

FACTS = Mart("facts", "facts", ["id", "dt", "amount"], "dt", None)
PEOPLE = Mart("people", "people", ["id", "name"], None, None)
SETUP = """
    create table facts (id int, dt date, amount decimal(12, 2));
    insert into facts values (1, '2024-01-01', 1.5), (2, '2024-01-02', 2.5), (3, null, 3.5);
    create table people as select 1 as id, 'Ada' as name, 'ada@example.com' as email;
"""


class Site:
    """A warehouse and its published folder."""

    def __init__(self, published: Path) -> None:
        self.published = published
        self.current = published / "current"
        self.database = published / "marts.duckdb"
        self.connection = duckdb.connect().execute(SETUP)
        self.sql = self.connection.execute

    def publish(self, *marts: Mart, keep: int = 10) -> Outcome:
        return publish(self.connection, self.published, list(marts or (FACTS, PEOPLE)), {"run": "a"}, keep)

    def publish_a_change(self, keep: int = 10) -> Outcome:
        self.sql("update facts set amount = amount + 1 where id = 1")
        return self.publish(keep=keep)

    def read(self, query: str) -> list[tuple[object, ...]]:
        with duckdb.connect(self.database, read_only=True) as reader:
            return reader.execute(query).fetchall()

    def ids(self) -> list[int]:
        return [int(release.id) for release in list_releases(self.published)]

    def assert_shows(self, *marts: Mart) -> None:
        """Both outputs hold exactly the marts' rows, column order and types."""
        release = current_release(self.published)
        assert release is not None
        for mart in marts or (FACTS, PEOPLE):
            source = f"(select {', '.join(map(identifier, mart.columns))} from {mart.relation})"
            table = release.tables[mart.name]
            parquet = scan(release.folder, table)
            for query in (
                "select columns(*)::varchar from {} order by all",
                "select column_name, column_type from (describe from {})",
            ):
                expected = self.rows(query.format(source))
                assert self.read(query.format(identifier(mart.name))) == expected
                assert self.rows(query.format(parquet)) == expected
            assert content_hash(self.connection, parquet) == table.hash

    def rows(self, query: str) -> list[tuple[object, ...]]:
        return self.sql(query).fetchall()


@pytest.fixture
def site(tmp_path: Path) -> Site:
    return Site(tmp_path / "it's [a] *" / "dt=1999-01-01" / "id=7" / "published")


def hash_of(query: str) -> str:
    return content_hash(duckdb.connect(), f"({query})")


# Content hashes


def test_hash_follows_its_written_definition() -> None:
    schema = [["a", "INTEGER"], ["b", "VARCHAR"], ["c", "DECIMAL(4,2)"], ["d", "TIMESTAMP WITH TIME ZONE"]]
    texts = [json.dumps(schema), "1,2:é,1.50,2024-01-01 05:00:00", ",:,,"]
    expected = sum(int.from_bytes(hashlib.md5(text.encode()).digest(), "little") for text in texts) % 2**128
    rows = "(1, 'é', 1.5::decimal(4, 2), timestamptz '2024-01-01 00:00:00-05'), (null, null, null, null)"
    assert hash_of(f"from (values {rows}) t(a, b, c, d)") == f"{expected:032x}"


def test_hash_ignores_row_order_and_time_zone() -> None:
    query = "select i, [to_timestamp(i)] as times from range(100) t(i)"
    elsewhere = duckdb.connect().execute("set TimeZone = 'Asia/Tokyo'")
    assert content_hash(elsewhere, f"({query} order by i desc)") == hash_of(query)
    assert elsewhere.execute("select current_setting('TimeZone')").fetchall() == [("Asia/Tokyo",)]


def test_hash_tells_near_misses_apart() -> None:
    rows = ["('a', null)", "(null, 'a')", "('a', '')", "('a,', 'b')", "('a', ',b')", "('a,1:b', null)"]
    rows += [", ".join(["('a', 'b')"] * times) for times in (1, 2, 3)]
    rows += ["('a', 'b'), ('c', 'd')", "('a', 'd'), ('c', 'b')"]
    queries = [f"select x::text as x, y::text as y from (values {row}) t(x, y)" for row in rows]
    queries += [f"select {column} where false" for column in ("1 as x", "1 as y", "1::bigint as x")]
    queries += [f"select {value}::timestamptz as x" for value in ("null", "'infinity'", "'-infinity'")]
    queries += [f"select {value}::text[] as x" for value in ("[null]", "['NULL']", "['a', 'b']", "['a, b']")]
    assert len({hash_of(query) for query in queries}) == len(queries)


# Releases


def test_first_release_is_readable_by_other_tools(tmp_path: Path) -> None:
    site = Site(tmp_path / "published")
    assert site.publish() == Outcome("000001", True, ["facts", "people"])
    site.assert_shows()
    assert site.current.readlink() == Path("releases/000001")
    assert pq.read_schema(site.current / "facts/dt=2024-01-01/data.parquet").names == ["id", "amount"]
    assert pq.read_table(site.current / "people").to_pylist() == [{"id": 1, "name": "Ada"}]
    folder = literal(f"{site.current}/facts/**/*.parquet")
    assert site.rows(f"select id, dt, amount from {folder} order by id") == site.rows("from facts")
    assert site.read("select distinct schema_name, comment from duckdb_tables()") == [("main", "weir release 000001")]
    assert site.read("select tags['storage_version'] from duckdb_databases() where not internal") == [("v1.4.0+",)]
    manifest = json.loads((site.current / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["run"], manifest["tables"]["facts"]["rows"]) == (1, "a", 3)


def test_same_content_touches_nothing(site: Site) -> None:
    site.publish()
    before = site.database.stat()
    site.sql("create or replace table facts as from facts order by id desc")
    outcome = publish(site.connection, site.published, [PEOPLE, FACTS], {"run": "b"})
    assert outcome == Outcome("000001", False, [])
    assert (site.database.stat().st_ino, site.database.stat().st_mtime) == (before.st_ino, before.st_mtime)


def test_a_change_shares_the_other_files(site: Site) -> None:
    site.publish()
    site.sql("update facts set dt = '2024-01-03' where id = 2")
    assert site.publish() == Outcome("000002", True, ["facts"])
    site.assert_shows()
    links = {file.parent.name: file.stat().st_nlink for file in site.current.glob("**/*.parquet")}
    assert links == {"people": 2, "dt=2024-01-01": 2, "dt=__HIVE_DEFAULT_PARTITION__": 2, "dt=2024-01-03": 1}


def test_outputs_follow_a_table_through_every_kind_of_change(site: Site) -> None:
    site.publish()
    for change in (
        "update facts set amount = 0 where dt is null",
        "insert into facts from facts",
        "delete from facts where dt is null",
        "alter table facts alter amount type decimal(18, 3)",
        "delete from facts",
        "insert into facts values (4, 'infinity', 1), (5, '0044-03-15 (BC)', 1), (6, '2024-01-01', 1)",
        "delete from facts where id = 5",
    ):
        site.sql(change)
        assert site.publish().changed == ["facts"], change
        site.assert_shows(FACTS)
    assert site.publish(replace(FACTS, partition_by=None), PEOPLE).changed == ["facts"]
    site.assert_shows()


def test_empty_table_keeps_its_columns(site: Site) -> None:
    site.sql("delete from facts")
    site.publish()
    [file] = (site.current / "facts").iterdir()
    with file.open("rb") as stream:
        table = pq.read_table(stream)
    assert (table.num_rows, table.column_names) == (0, FACTS.columns)


def test_hundreds_of_interleaved_partitions_get_one_file_each(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("weir.publish.parquet.ROWS_PER_PASS", 800_000)
    site.sql("set partitioned_write_flush_threshold = 1000")  # Makes DuckDB split some partitions.
    site.sql("insert into facts select i, date '2020-01-01' + (i % 200)::int, 1 from range(900_000) t(i)")
    site.publish()
    release = current_release(site.published)
    assert release is not None
    parquet = scan(release.folder, release.tables["facts"])
    assert content_hash(site.connection, parquet) == content_hash(site.connection, "facts")
    assert len(list(site.current.glob("facts/*/*"))) == 203


def test_types_survive_parquet(site: Site) -> None:
    site.sql("""
        create table odd as select
            (10::hugeint ** 30)::hugeint + 1 as huge, [{'a b': 9007199254740993::hugeint}] as nested,
            map {'k': interval '-1 microsecond'} as mapped, [1, 2]::int[2] as pair,
            'b'::enum('a', 'b') as choice,
            uuid() as id, '{"a": 1}'::json as document, '\\xFF'::blob as bytes, '0101'::bit as bits,
            timetz '01:02:03+04' as clock, now() as instant,
            '2024-01-01 00:00:00.123456789'::timestamp_ns as ns,
            '2024-01-01'::timestamp_s as seconds, 'nan'::double as nan, 0.1::float as tenth,
            123456789012345678901234567890123456789012345::bignum as big, 1.5::decimal(38, 10) as wide,
            union_value(n := 2)::union(n int, s text) as either, null::text as nothing
    """)
    odd = Mart("odd", "odd", site.connection.table("odd").columns, None, None)
    site.publish(odd)
    site.assert_shows(odd)


@pytest.mark.parametrize("name", ["../a \"b\" 'c'", "manifest.json", "é=[*]%2F\\"])
def test_names_may_hold_anything(site: Site, name: str) -> None:
    site.sql(f"create view odd as select id as part, dt as {identifier(name)}, 1 as key, 2 as digest from facts")
    odd = Mart(name, "odd", [name, "part", "key", "digest"], name, None)
    site.publish(odd)
    site.assert_shows(odd)
    assert len(list(site.current.glob("*/*/data.parquet"))) == 3


def test_partition_column_must_be_a_published_date(site: Site) -> None:
    with pytest.raises(WeirError, match="'id', which is not a published DATE column"):
        site.publish(replace(FACTS, partition_by="id"))


def test_withdrawn_column_and_table_leave_no_bytes(site: Site) -> None:
    for marts in ([FACTS, PEOPLE], [FACTS]):
        site.publish(FACTS, replace(PEOPLE, columns=["id", "name", "email"]))
        assert b"ada@example.com" in site.database.read_bytes()
        assert site.publish(*marts).changed == ["people"]
        assert b"ada@example.com" not in site.database.read_bytes()


def test_newer_format_is_refused(site: Site) -> None:
    site.publish()
    (site.current / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(WeirError, match="format version 99"):
        site.publish()


# Stamps


def stamped(first: str, second: str) -> Mart:
    return replace(FACTS, stamps={"2024-01-01": first, "2024-01-02": second})


def test_only_partitions_with_a_new_stamp_or_none_are_read(site: Site) -> None:
    site.publish(stamped("a", "a"))
    site.sql("update facts set amount = 0")
    site.publish(stamped("a", "b"))
    assert site.read("select id from facts where amount = 0 order by id") == [(2,), (3,)]


def test_new_stamp_on_equal_content_is_remembered(site: Site) -> None:
    site.publish(stamped("a", "a"))
    assert not site.publish(stamped("b", "b")).is_new
    site.sql("update facts set amount = 0 where dt is not null")
    assert not site.publish(stamped("b", "b")).is_new


def test_stamps_do_not_hide_a_rollback_a_new_type_or_a_lost_date(site: Site) -> None:
    site.publish(stamped("a", "a"))
    site.sql("update facts set amount = 0")
    site.publish(stamped("b", "b"))
    rollback(site.published)
    for change in ("select 1", "alter table facts alter id type bigint", "delete from facts where id = 1"):
        site.sql(change)
        assert site.publish(stamped("b", "b")).is_new
        site.assert_shows(FACTS)


# Healing


def tamper(site: Site) -> None:
    with duckdb.connect(site.database) as writer:
        writer.execute("delete from people")


def overwrite_in_place(site: Site) -> None:
    file = site.current / "facts/dt=2024-01-02/data.parquet"
    file.write_bytes(bytes(file.stat().st_size))


DAMAGE = {
    "database missing": lambda site: site.database.unlink(),
    "database written to": tamper,
    "stray log": lambda site: site.database.with_suffix(".duckdb.wal").write_bytes(b"junk" * 99),
    "table missing": lambda site: shutil.rmtree(site.current / "facts"),
    "file overwritten": overwrite_in_place,
    "memory damaged": lambda site: (site.published / ".memory.json").write_text("{"),
}


@pytest.mark.parametrize("with_a_change", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_next_publish_heals(site: Site, damage: str, with_a_change: bool) -> None:
    site.publish(stamped("a", "a"), PEOPLE)
    DAMAGE[damage](site)
    if with_a_change:
        site.sql("update facts set amount = 0 where dt is null")
    assert site.publish(stamped("a", "a"), PEOPLE).is_new == with_a_change
    site.assert_shows()


def test_lost_release_is_replaced_under_a_new_id(site: Site) -> None:
    site.publish()
    shutil.rmtree(site.current.resolve())
    assert site.publish().release == "000002"
    site.assert_shows()


# Rollback, pins and pruning


def test_rollback_needs_no_warehouse_and_lasts_until_the_next_publish(site: Site) -> None:
    site.publish()
    site.publish_a_change()
    assert rollback(site.published) == Outcome("000001", False, ["facts"])
    site.assert_shows(replace(FACTS, relation="(select * replace (if(id = 1, 1.5, amount) as amount) from facts)"))
    with pytest.raises(WeirError, match="No release before 000001"):
        rollback(site.published)
    assert site.publish() == Outcome("000003", True, ["facts"])
    site.assert_shows()


def test_rollback_refuses_a_damaged_release_but_not_a_copied_one(site: Site) -> None:
    site.publish()
    site.publish_a_change()
    for file in site.published.glob("releases/**/*.parquet"):
        file.touch()
    assert rollback(site.published, "1").release == "000001"
    (site.published / "releases/000002/people/data.parquet").unlink()
    with pytest.raises(WeirError, match="release 000002 is not whole"):
        rollback(site.published, "2")


def test_pruning_spares_the_newest_and_the_pinned(site: Site) -> None:
    pin(site.published, site.publish().release, "model-v1")
    for _ in range(3):
        site.publish_a_change(keep=2)
    assert (site.ids(), pins(site.published)) == ([1, 3, 4], {"model-v1": "000001"})
    assert (site.published / "pins/model-v1/people/data.parquet").exists()
    with pytest.raises(WeirError, match="already holds release 000001"):
        pin(site.published, "4", "model-v1")
    with pytest.raises(WeirError, match="cannot name a pin"):
        pin(site.published, "4", "../current")
    unpin(site.published, "model-v1")
    site.publish(keep=2)
    assert site.ids() == [3, 4]


def test_pruning_spares_the_current_release(site: Site) -> None:
    site.publish()
    site.publish_a_change()
    rollback(site.published)
    site.sql("update facts set amount = 1.5 where id = 1")
    assert site.publish(keep=1) == Outcome("000001", False, [])
    assert site.ids() == [1, 2]


def test_one_writer_at_a_time(site: Site) -> None:
    site.publish()
    with exclusively(site.published):
        for action in (site.publish, lambda: rollback(site.published, "1")):
            with pytest.raises(WeirError, match="Another publish or rollback"):
                action()


def test_commands(tmp_path: Path) -> None:
    (tmp_path / "dbt_project.yml").write_text("profile: p")
    (tmp_path / "profiles.yml").write_text("p: {target: t, outputs: {t: {path: warehouse.duckdb}}}")
    weir = CliRunner(env={"DBT_PROJECT_DIR": str(tmp_path), "DBT_PROFILES_DIR": None, "DBT_TARGET": None})
    assert "Nothing has been published" in weir.invoke(main, "releases").output
    site = Site(tmp_path / "published")
    site.publish()
    pin(site.published, site.publish_a_change().release, "kept")
    assert "Release 000001 is current. Changed: facts." in weir.invoke(main, "rollback").output
    lines = [line.split() for line in weir.invoke(main, "releases").output.splitlines()[2:]]
    assert [[line[0], *line[3:]] for line in lines] == [
        ["000001", "2", "4", "current"],
        ["000002", "2", "4", "kept"],
    ]
    refusal = weir.invoke(main, "rollback 9")
    assert (refusal.exit_code, "Its releases are: 000001, 000002" in refusal.output) == (1, True)


# Other processes


@contextmanager
def reader(database: Path, read_only: bool) -> Iterator["subprocess.Popen[str]"]:
    """A process that holds the database open, answers one query and dies without closing it."""
    script = f"""if True:
        import duckdb, os
        connection = duckdb.connect({str(database)!r}, read_only={read_only})
        print(flush=True)
        print(connection.execute(input()).fetchall(), flush=True)
        os._exit(0)
    """
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdout and process.stdout.readline() == "\n"
        yield process


@pytest.mark.parametrize("read_only", [True, False])
def test_reader_blocks_nothing_and_keeps_its_release(site: Site, read_only: bool) -> None:
    site.publish()
    with reader(site.database, read_only) as process:
        site.publish_a_change()
        site.assert_shows()
        assert process.communicate("select sum(amount)::text from facts\n")[0] == "[('7.50',)]\n"


def test_log_left_by_a_writing_reader_never_reaches_the_new_file(site: Site) -> None:
    site.publish()
    with reader(site.database, read_only=False) as process:
        process.communicate("delete from people\n")
    assert site.database.with_suffix(".duckdb.wal").exists()
    site.publish_a_change()
    site.assert_shows()


CHANGE = "update facts set amount = amount + 1; update people set name = 'Grace'"


def publish_in_child(site: Site, prelude: str, change: str = CHANGE) -> "subprocess.CompletedProcess[str]":
    script = f"""if True:
        import itertools, os, pathlib, resource, sys, duckdb
        from weir.publish import Mart, publish
        connection = duckdb.connect().execute({SETUP + change!r})
        {prelude}
        publish(connection, pathlib.Path({str(site.published)!r}), {[FACTS, PEOPLE]!r}, {{}}, keep=1)
    """
    return subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True, timeout=60)


def test_kill_before_any_rename_leaves_a_whole_release(tmp_path: Path) -> None:
    old, new = ("Ada", 7.5), ("Grace", 10.5)
    query = "select (select name from {}), (select sum(amount)::double from {})"
    states = set()
    for step in itertools.count():
        site = Site(tmp_path / str(step))
        site.publish()
        child = publish_in_child(
            site,
            "renames = itertools.count(); sys.addaudithook("
            f"lambda event, _: event == 'os.rename' and next(renames) == {step} and os.kill(os.getpid(), 9))",
        )
        if child.returncode == 0:
            break
        assert child.returncode == -signal.SIGKILL, child.stderr
        files = (literal(f"{site.current}/{table}/**/*.parquet") for table in ("people", "facts"))
        states.add((*site.rows(query.format(*files)), *site.read(query.format("people", "facts"))))
        assert site.ids()[-1] == int(site.current.readlink().name)

        site.sql(CHANGE)
        assert site.publish(keep=1).release == "000002"
        site.assert_shows()
        assert [folder.name for folder in site.published.glob("releases/*")] == ["000002"]
        assert not (site.published / ".staging").exists()
    assert states == {(old, old), (new, old), (new, new)}


@pytest.mark.parametrize("limit", [100, 1_000, 20_000], ids=["parquet", "manifest", "database"])
@pytest.mark.parametrize("change", [CHANGE, "alter table people alter id type bigint"], ids=["rows", "type"])
def test_full_disk_leaves_the_earlier_release(site: Site, limit: int, change: str) -> None:
    site.publish()
    child = publish_in_child(site, f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))", change)
    message = child.stderr.rpartition("WeirError: ")[2]
    assert message.startswith("Could not publish") and "File too large" in message
    assert "The earlier release, 000001, stays." in message
    site.assert_shows()
    assert not (site.published / ".staging").exists()
