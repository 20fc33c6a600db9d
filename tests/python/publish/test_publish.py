"""What a release holds, and which parts of a mart are read for it."""

import json
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from publishing import FACTS, PEOPLE, Site, stamped
from weir.errors import WeirError
from weir.publish import content_hash
from weir.publish.files.parquet import scan
from weir.publish.mart import Mart
from weir.publish.publisher import Outcome, publish
from weir.publish.releases import current_release
from weir.text.names import identifier, literal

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
    outcome = publish(site.store, [PEOPLE, FACTS], {"run": "b"})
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
    monkeypatch.setattr("weir.publish.files.parquet.ROWS_PER_PASS", 800_000)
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
    site.rollback()
    for change in ("select 1", "alter table facts alter id type bigint", "delete from facts where id = 1"):
        site.sql(change)
        assert site.publish(stamped("b", "b")).is_new
        site.assert_shows(FACTS)
