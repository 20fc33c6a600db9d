"""Under a random write load, with weir and PostgreSQL killed at random, the published tables equal the source's."""

import os
import random
import threading
import time
from contextlib import closing, suppress
from datetime import UTC

import psycopg
import pytest
from database_servers import kill_with_children, postgres_server
from servers import wait_for

from harness import PROCESSES, Project, rule, trials
from weir.contracts.loading import checked_contract
from weir.contracts.pull.source import PULLED_FILES
from weir.ingest.pull import pulling
from weir.ingest.pull.databases import cursor
from weir.state.home import Home

COLUMNS = {"id": "bigint", "amount": "decimal(24, 4)", "note": "varchar", "body": "varchar", "seen": "timestamp"}
LARGE = "(select string_agg(md5(n || '-' || %(id)s), '') from generate_series(1, 150) as n)"
SOURCE = {"url_env": "SHOP_DB"}
FEEDS = {
    "captured": {
        "pull": SOURCE | {"type": "cdc", "table": "captured", "slot": "weir_captured"},
        "deleted_when": "weir_deleted",
    },
    "stamped": {"pull": SOURCE | {"type": "sql", "table": "stamped", "cursor": "seen"}},
    "whole": {"pull": SOURCE | {"type": "sql", "table": "captured"}, "extract": "full"},
}
UPSERT = f"""
    insert into {{}} values (%(id)s, %(amount)s::numeric / 10000, %(note)s, {LARGE}, now())
    on conflict (id) do update set amount = excluded.amount, note = excluded.note, seen = excluded.seen
"""
WRITES = [
    *[UPSERT.format("captured"), UPSERT.format("stamped")] * 3,
    "update stamped set note = %(note)s, seen = null where id = %(id)s",
    "update captured set id = %(other)s where id = %(id)s",
    "delete from captured where id = %(id)s",
]


def columns_of(feed):
    return COLUMNS | {"weir_deleted": "boolean"} if feed == "captured" else COLUMNS


def write_until(stop, server, chance):
    """In transactions that stay open for a while, so that they commit out of order, and some of which roll back."""
    while not stop.wait(0.05):
        with suppress(psycopg.OperationalError, psycopg.IntegrityError), closing(server.connect()) as connection:
            for statement in chance.choices(WRITES, k=chance.randint(1, 5)):
                values = {"id": chance.randrange(200), "other": chance.randrange(200), "amount": chance.getrandbits(70)}
                connection.execute(statement, values | {"note": chance.choice(["N/A", "NULL", "é,\n'\"x", None])})
            stop.wait(chance.choice([0, 0.1, 0.5]))
            connection.commit() if chance.random() < 0.9 else connection.rollback()


def pull_for_ever(warehouse, url, has_begun):
    """As `weir pull` does once it has parsed the project, so that a kill falls within a pull."""
    os.environ["SHOP_DB"], cursor.RECENT_ROWS, pulling.WAITS = url, 1, ()
    contracts = []
    for feed in ("captured", "stamped"):
        columns = [{"name": name, "data_type": data_type} for name, data_type in columns_of(feed).items()]
        contracts.append(checked_contract(feed, "", FEEDS[feed] | {"key": "id", "nulls": []}, columns))
    while True:
        for outlet in pulling.outlets(Home(warehouse), contracts):
            pulling.pull(outlet)
            has_begun.touch()


@pytest.fixture
def server():
    with postgres_server() as server:
        for table in ("captured", "stamped"):
            columns = "id bigint primary key, amount numeric(24, 4), note text, body text, seen timestamptz"
            server.run(f"create table {table} ({columns})", f"insert into {table} select generate_series(1, 50)")
        yield server


@pytest.fixture
def project(server, tmp_path):
    project = Project.empty(tmp_path / "shop")
    project.environment["SHOP_DB"] = server.url
    for feed, settings in FEEDS.items():
        any_loss = [rule("weir.max_loss", ratio=1)]
        project.add_feed(feed, columns_of(feed), any_loss, files=PULLED_FILES, key="id", nulls=[], **settings)
    return project


def kill_weir_and_the_server(project, server, chance):
    """Every fifth kill of weir falls in `weir run`, once its build has begun."""
    for trial in range(trials("SERVICE_KILLS", 2)):
        sign = project.root.parent / f"sign_{trial}"
        if trial % 5 == 1:
            sign.touch()
            process = project.start("weir", "run", log=sign)
            wait_for(lambda sign=sign: "START" in sign.read_text(), "the build")
        else:
            process = PROCESSES.Process(
                target=pull_for_ever, args=(project.home / "warehouse.duckdb", server.url, sign)
            )
            process.start()
        try:
            wait_for(sign.exists, "a pull")
            time.sleep(chance.random())
            server.crash()
            time.sleep(chance.random())
        finally:
            if process.is_alive():
                kill_with_children(process.pid)
            process.join()


def assert_published_as_at_source(project, server):
    for feed, settings in FEEDS.items():
        query = f"select {', '.join(COLUMNS)} from {{}} order by id"
        source = server.run(query.format(settings["pull"]["table"]))
        right = [(*values, seen and seen.astimezone(UTC).replace(tzinfo=None)) for *values, seen in source]
        assert project.published(query.format(feed)) == right, feed


def test_the_published_tables_equal_the_source(project, server):
    stop = threading.Event()
    writers = [threading.Thread(target=write_until, args=(stop, server, random.Random(seed))) for seed in range(3)]
    for writer in writers:
        writer.start()
    try:
        project.weir("run")
        kill_weir_and_the_server(project, server, random.Random(0))
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    assert server.run("select count(*) > 5 from captured where body is not null") == [(True,)]
    server.run("update captured set note = 'its large value has landed' where id % 2 = 0")
    assert "read whole" not in project.weir("run").output
    assert_published_as_at_source(project, server)

    assert not list((project.home / "inbox/captured").glob("*.parquet"))
    server.run("truncate captured", "insert into captured values (2), (1000)")
    assert "truncated" in project.weir("run").output
    assert_published_as_at_source(project, server)
