"""Tables and queries from PostgreSQL, MariaDB and SQLite, whole and by a cursor."""

import os
import re
import signal
from contextlib import closing
from itertools import count

import pytest
from database_servers import SQLite, mariadb_server, postgres_server, rows_in
from servers import free_port

from pulled import Pulled
from weir.errors import WeirError
from weir.ingest.pull import pulling, sql
from weir.ingest.pull.databases import alchemy, cursor, postgres

NUMBERS = count()
EVERY_SERVER = pytest.mark.parametrize("server", ["pg", "mariadb", "sqlite"], indirect=True)


@pytest.fixture(scope="module")
def pg():
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="module")
def mariadb():
    with mariadb_server() as server:
        yield server


@pytest.fixture
def sqlite(tmp_path):
    return SQLite(tmp_path / "shop.db")


@pytest.fixture
def server(request, monkeypatch):
    """With tiny batches, and only the very last row read again whatever its cursor."""
    found = request.getfixturevalue(getattr(request, "param", "pg"))
    monkeypatch.setenv("SHOP_DB", found.url)
    monkeypatch.setattr(pulling, "WAITS", ())
    monkeypatch.setattr(cursor, "RECENT_ROWS", 1)
    monkeypatch.setattr(postgres, "BATCH_BYTES", 1)
    monkeypatch.setattr(alchemy, "FETCHED_ROWS", 2)
    return found


@pytest.fixture
def table():
    return f"t{next(NUMBERS)}"


def feed(folder, **pull):
    settings = {"key": "id"} if "cursor" in pull else {"extract": "full"}
    return Pulled(folder, {"id": "bigint"}, nulls=[], pull={"type": "sql", "url_env": "SHOP_DB", **pull}, **settings)


def test_postgres_values_are_exact(server, tmp_path):
    cases = {
        "12345678901234567890.123456789012345678901": "12345678901234567890.123456789012345678901",
        "0.1::float8 + 0.2::float8": "0.30000000000000004",
        "timestamptz '2026-01-02 03:04:05.000006+02'": "2026-01-02 01:04:05.000006Z",
        "timestamp 'infinity'": "infinity",
        "interval '1 month 2 seconds'": "P1MT2S",
        "jsonb '[1.10, 12345678901234567.89, null]'": "[1.10, 12345678901234567.89, null]",
        "array[[1, 2], [3, null]]": "{{1,2},{3,NULL}}",
        "array[timestamptz '2026-01-02 00:00Z']": '{"2026-01-02 00:00:00+00"}',
        r"'\x00ff'::bytea": r"\x00ff",
        "'100% +00'": "100% +00",
        "null::integer": None,
    }
    query = "select " + ", ".join(f"{value} as v{number}" for number, value in enumerate(cases)) + " -- all of them"
    assert rows_in(feed(tmp_path, query=query).pull()) == [tuple(cases.values())]


def test_mariadb_values_are_exact(mariadb, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DB", mariadb.url)
    cases = {
        "decimal(40, 20)": ("12345678901234567890.00000000000000000001",) * 2,
        "bigint unsigned": ("18446744073709551615",) * 2,
        "double": ("0.30000000000000004",) * 2,
        "timestamp(6)": ("2026-01-02 05:30:00.000006", "2026-01-02T00:00:00.000006"),
        "datetime": ("0000-00-00 00:00:00",) * 2,
        "time(1)": ("-838:59:58.5",) * 2,
        "json": ("[1.10, 12345678901234567.89]",) * 2,
        "blob": ("ab", r"\x6162"),
    }
    mariadb.run(
        "set sql_mode = ''",
        f"create table exact ({', '.join(f'v{number} {kind}' for number, kind in enumerate(cases))})",
        f"insert into exact values {tuple(given for given, _ in cases.values())}",
    )
    assert rows_in(feed(tmp_path, table="exact").pull()) == [tuple(text for _, text in cases.values())]


@EVERY_SERVER
def test_text_and_names_are_kept_as_they_are(server, tmp_path):
    texts = ["\ufeffa", None, "", "NA", "null", "\\N", "\\.", 'a,"b"\r\nc', None, " é🙂 ", None]
    quote, mark = ("`", "%s") if "maria" in server.url else ('"', "?" if "sqlite" in server.url else "%s")
    name = 'Odd `"name"; --'
    quoted = quote + name.replace(quote, quote * 2) + quote
    server.run(f"create table {quoted} ({quoted} text)")
    with closing(server.connect()) as connection:
        connection.cursor().executemany(f"insert into {quoted} values ({mark})", [[text] for text in texts])
        connection.commit()
    assert rows_in(feed(tmp_path, table=name).pull()) == [(text,) for text in texts]
    query = f"select ':a 5%' as {quote}:b%{quote} from {quoted} limit 1;"
    assert rows_in(feed(tmp_path, query=query).pull()) == [(":a 5%",)]


@EVERY_SERVER
def test_a_whole_table_comes_again_only_if_it_changed(server, table, tmp_path):
    server.run(f"create table {table} (id integer)", f"insert into {table} values (1)")
    pulled = feed(tmp_path, table=table)
    [first] = pulled.pull()
    assert pulled.pull() == []
    server.run(f"delete from {table}")
    [second] = pulled.pull()
    assert (rows_in([first]), rows_in([second])) == ([("1",)], [])
    assert second.name > first.name


@EVERY_SERVER
def test_a_cursor_brings_each_change_once(server, table, tmp_path):
    server.run(f"create table {table} (id integer primary key, note text, at timestamp null)")
    pulled = feed(tmp_path, table=table, cursor="at")

    def after(*statements):
        server.run(*(statement.replace("TABLE", table) for statement in statements))
        return sorted(row[:2] for row in rows_in(pulled.pull()))

    assert after() == []
    days = ", ".join(f"({day}, 'a', '2026-01-0{day} 00:00:00')" for day in range(1, 6))
    assert len(after(f"insert into TABLE values {days}, (6, 'a', null)")) == 6
    assert pulled.pull() == []
    assert after("insert into TABLE values (7, 'stamped long ago', '2001-01-01 00:00:00')") == [
        ("7", "stamped long ago")
    ]
    assert after("update TABLE set note = 'earlier', at = '2002-01-01 00:00:00' where id = 2") == [("2", "earlier")]
    assert after("update TABLE set note = 'same tick' where id = 5") == [("5", "same tick")]
    assert after("update TABLE set note = 'no stamp' where id = 6") == [("6", "no stamp")]
    assert after("update TABLE set note = 'a' where id = 6") == [("6", "a")]
    assert after("update TABLE set note = '' where id = 6") == [("6", "")]
    assert after("update TABLE set note = null where id = 6") == [("6", None)]
    assert after("delete from TABLE where id = 1") == []
    assert len(after("alter table TABLE add column size integer default 3")) == 6
    assert len(list(pulled.outlet().journal.folder.glob("seen-*"))) == 1


@pytest.mark.parametrize("server", ["pg", "mariadb"], indirect=True)
@pytest.mark.parametrize("column", ["id", "at"])
def test_a_transaction_that_commits_late_is_not_missed(server, table, column, tmp_path, monkeypatch):
    server.run(f"create table {table} (id serial primary key, at timestamp(6) default current_timestamp(6))")
    if "postgres" in server.url:  # A role that cannot see the transactions of others.
        server.run(f"create role {table} login", f"grant select on {table} to {table}")
        monkeypatch.setenv("SHOP_DB", server.url_for(table))
    pulled, insert = feed(tmp_path, table=table, cursor=column), f"insert into {table} values (default, default)"
    with closing(server.connect()) as slow:
        slow.cursor().execute(insert)
        for id in "234":
            server.run(insert)
            assert [row[0] for row in rows_in(pulled.pull())] == [id]
        slow.commit()
    assert [row[0] for row in rows_in(pulled.pull())] == ["1"]


@EVERY_SERVER
def test_only_rows_from_the_first_new_cursor_are_read_whole(server, table, tmp_path):
    values = ", ".join(f"({2**60 + id}, 'a')" for id in range(5))
    server.run(f"create table {table} (id bigint primary key, note text)", f"insert into {table} values {values}")
    pulled = feed(tmp_path, table=table, cursor="id")
    pulled.pull()
    server.run(f"update {table} set note = 'b'", f"insert into {table} values ({2**60 + 5}, 'b')")
    assert sorted(int(id) - 2**60 for id, _ in rows_in(pulled.pull())) == [4, 5]


def test_the_rows_of_a_lost_file_come_again(server, table, tmp_path):
    server.run(f"create table {table} as select 1 as id")
    pulled = feed(tmp_path, table=table, cursor="id")
    pulled.pull()
    server.run(f"insert into {table} values (2)")
    pulled.pull()[0].unlink()
    assert ("2",) in rows_in(pulled.pull())


def test_nothing_is_written_to_the_source(pg, mariadb, tmp_path, monkeypatch):
    pg.run("create sequence counter", "create table kept (id integer)")
    mariadb.run("create sequence counter")
    for url, query, message in [
        (pg.url, "select nextval('counter')", "read-only"),
        (pg.url, "select 1) as one; commit; drop table kept; select * from (select 1", "multiple commands"),
        (mariadb.url, "select nextval(counter)", "READ ONLY"),
    ]:
        monkeypatch.setenv("SHOP_DB", url)
        assert message in feed(tmp_path, query=query).problem()
    assert pg.run("select nextval('counter'), count(*) from kept") == [(1, 0)]


@pytest.mark.parametrize(
    ("pull", "message"),
    [
        ({"table": "absent"}, 'relation "absent" does not exist'),
        ({"query": "select 1 as id, 2 as id"}, "two columns named 'id'"),
        ({"query": "select 1 as id", "cursor": "at"}, "no column 'at' for the cursor"),
        ({"query": "select 1 as at", "cursor": "at"}, "no column for the key 'id'"),
        ({"query": "select 1 as id, generate_series(1, 2) as at", "cursor": "at"}, "have the same id"),
        ({"query": "select 1 / (3 - id) from generate_series(1, 5) as id"}, "division by zero"),
        ({"query": "select pg_sleep(60)", "timeout_seconds": 1}, "Raise timeout_seconds"),
    ],
)
def test_a_pull_that_fails_says_why_and_delivers_nothing(server, tmp_path, pull, message):
    assert message in feed(tmp_path, **pull).problem()
    assert not list(tmp_path.rglob("*.parquet*"))


def test_a_server_that_hangs_is_given_up(server):
    source = sql.Sql(type="sql", url_env="SHOP_DB", table="any", timeout_seconds=1)
    with pytest.raises(WeirError, match="took over 1 s"), postgres.connected(source) as connection:
        os.kill(backend := connection.info.backend_pid, signal.SIGSTOP)
        try:
            connection.execute("select 1")
        finally:
            os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://me:hunter2@127.0.0.1:PORT/shop", "It was tried"),
        ("mysql://me:hunter2@127.0.0.1:PORT/shop", "It was tried"),
        ("postgresql://me:a@hunter2@127.0.0.1:PORT/shop", "%40"),
        ("hunter2", "is not a URL"),
        ("sqlite:///FOLDER/absent.db", "no SQLite file"),
    ],
)
def test_a_bad_address_shows_no_password(server, tmp_path, monkeypatch, url, message):
    monkeypatch.setenv("SHOP_DB", url.replace("PORT", str(free_port())).replace("FOLDER", str(tmp_path)))
    problem = feed(tmp_path, table="orders").problem()
    assert message in problem
    assert "hunter2" not in problem


def test_a_cursor_of_mixed_types_is_refused(sqlite, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DB", sqlite.url)
    sqlite.run("create table mixed (id, at)", "insert into mixed values (1, 1), (2, '2026-01-01')")
    pulled = feed(tmp_path, table="mixed", cursor="at")
    pulled.pull()
    assert "holds int and str" in pulled.problem()


@EVERY_SERVER
def test_a_table_describes_its_types_and_key(server, table):
    columns = "a bigint not null, b varchar(9) not null, c decimal(12, 2), d date, primary key (b, a)"
    server.run(f"create table {table} ({columns})")
    described = sql.describe(sql.Sql(type="sql", url_env="SHOP_DB", table=table))
    held_to = {} if "sqlite" in server.url else {"c": "decimal(12, 2)", "d": "date"}
    assert described.types == {"a": "bigint", "b": "varchar", **held_to}
    assert described.settings == {"key": ["b", "a"], "extract": "full", "nulls": []}
    assert described.required == ["a", "b"]


@pytest.mark.parametrize(
    ("pull", "settings", "message"),
    [
        ({}, {}, "Add extract: full"),
        ({"query": "select 1"}, {}, "either table or query"),
        ({}, {"extract": "full", "nulls": None}, "Add: nulls: []"),
        ({"cursor": "id"}, {}, "Add a key"),
        ({"type": "cdc", "slot": "standby"}, {}, "starts with weir_"),
        ({"cursor": "id"}, {"key": "id", "extract": "full"}, "Remove extract: full"),
        ({"cursor": "id"}, {"key": "id", "latest_by": "id"}, "Remove latest_by"),
        ({"type": "cdc", "slot": "weir_s"}, {"key": "id"}, "Add deleted_when: weir_deleted"),
        (
            {"type": "cdc", "slot": "weir_s"},
            {"key": "id", "deleted_when": "weir_deleted and id > 1"},
            "Add deleted_when",
        ),
    ],
)
def test_a_contract_that_would_lose_or_double_rows_is_refused(tmp_path, pull, settings, message):
    pull = {"type": "sql", "url_env": "SHOP_DB", "table": "orders"} | pull
    with pytest.raises(WeirError, match=re.escape(message)):
        Pulled(tmp_path, {"id": "bigint"}, pull=pull, **{"nulls": []} | settings)
