"""The content hash that a manifest gives each table."""

import hashlib
import json

import duckdb

from weir.publish import content_hash


def hash_of(query: str) -> str:
    return content_hash(duckdb.connect(), f"({query})")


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
