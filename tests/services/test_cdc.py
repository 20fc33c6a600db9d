"""Change data capture from PostgreSQL, held against the table itself."""

from contextlib import closing
from itertools import count

import pytest
from database_servers import postgres_server, replayed, rows_in

from pulled import Pulled
from weir.ingest.pull import cdc, pulling
from weir.ingest.pull.databases import changes, slot

NUMBERS = count()
LARGE = "(select string_agg(md5(n::text), '') from generate_series(1, 400) as n)"


@pytest.fixture(scope="module")
def server():
    with postgres_server() as server:
        yield server


class Captured(Pulled):
    """A table of its own, which statements call TABLE, and its feed."""

    def __init__(self, server, folder):
        self.server, self.table = server, f"weir_t{next(NUMBERS)}"
        self.settings = {"type": "cdc", "url_env": "SHOP_DB", "table": self.table, "slot": self.table}
        columns = {"id": "bigint", "weir_deleted": "boolean"}
        super().__init__(folder, columns, key="id", deleted_when="weir_deleted", nulls=[], pull=self.settings)

    def run(self, *statements):
        return self.server.run(*(statement.replace("TABLE", self.table) for statement in statements))

    def notes_of_a_true_pull(self):
        outlet = self.outlet()
        assert pulling.pull(outlet) is None
        source = self.run("select * from TABLE")
        assert replayed(self) == sorted(tuple(None if each is None else str(each) for each in row) for row in source)
        return " ".join(outlet.notes)

    def leftovers(self):
        return self.run("select slot_name from pg_replication_slots union all select pubname from pg_publication")


@pytest.fixture
def feed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DB", server.url)
    monkeypatch.setattr(pulling, "WAITS", ())
    feed = Captured(server, tmp_path)
    feed.run("create table TABLE (id integer primary key, note text, body text)")
    feed.run("insert into TABLE values (1, 'a', null), (2, '', 'é'), (3, 'NA', 'x')")
    yield feed
    monkeypatch.setenv("SHOP_DB", server.url)
    pulling.reset(feed.outlet())
    assert feed.leftovers() == []


def test_each_change_comes_once_and_in_order(feed):
    assert feed.notes_of_a_true_pull() == ""
    assert feed.pull() == []
    feed.run("insert into TABLE values (4, '', null)", "update TABLE set note = 'é' where id = 4")
    feed.run("delete from TABLE where id = 1", "update TABLE set id = 5 where id = 2")
    assert rows_in(feed.pull()) == [
        ("4", "", None, "false"),
        ("4", "é", None, "false"),
        ("1", None, None, "true"),
        ("2", None, None, "true"),
        ("5", "", "é", "false"),
    ]
    assert feed.pull() == []


def test_a_change_is_spelled_as_the_snapshot_spells_it(feed):
    feed.run(
        "alter table TABLE add at timestamptz default '2026-01-02 03:04:05+02', add ratio float8 default 1 / 3.0, "
        "add raw bytea default '\\x00', add twice integer generated always as (id * 2) stored"
    )
    right = ("1", "a", None, "2026-01-02 01:04:05Z", "0.3333333333333333", "\\x00", "false")
    assert right in rows_in(feed.pull())
    feed.run("update TABLE set id = id where id = 1")
    assert rows_in(feed.pull()) == [right]


def test_writes_during_the_snapshot_come_after_it(feed, monkeypatch):
    reading = cdc.reading

    def after_a_write(connection, source, snapshot=None):
        if snapshot:
            feed.run("insert into TABLE values (4)", "delete from TABLE where id = 1")
        return reading(connection, source, snapshot)

    monkeypatch.setattr(cdc, "reading", after_a_write)
    assert [row[0] for row in rows_in(feed.pull())] == ["1", "2", "3"]
    assert rows_in(feed.pull()) == [("4", None, None, "false"), ("1", None, None, "true")]


def test_a_late_commit_comes_when_it_commits(feed):
    feed.pull()
    with closing(feed.server.connect()) as slow:
        slow.execute(f"insert into {feed.table} values (4)")
        feed.run("insert into TABLE values (5)")
        assert [row[0] for row in rows_in(feed.pull())] == ["5"]
        slow.commit()
    assert [row[0] for row in rows_in(feed.pull())] == ["4"]


@pytest.mark.parametrize("identity", ["default", "full"])
@pytest.mark.parametrize("batch", [1, 100])
def test_a_large_value_that_did_not_change_is_kept(feed, monkeypatch, identity, batch):
    monkeypatch.setattr(changes, "BATCH_ROWS", batch)
    monkeypatch.setattr(cdc, "MESSAGES_A_COMMIT", batch)
    feed.run(f"alter table TABLE replica identity {identity}", f"update TABLE set body = id || {LARGE}")
    feed.pull()
    feed.run("update TABLE set note = 'b'", f"update TABLE set body = {LARGE} where id = 1")
    feed.run("update TABLE set id = id + 10 where id < 3", "update TABLE set note = null")
    assert feed.notes_of_a_true_pull() == ""
    feed.run("update TABLE set note = 'c'")
    assert feed.notes_of_a_true_pull() == ""


@pytest.mark.parametrize(
    ("statements", "note"),
    [
        (["truncate TABLE"], "truncated"),
        (["truncate TABLE", "insert into TABLE values (2, 'back')"], "truncated"),
        (["alter table TABLE add size integer default 7"], "altered"),
        (["alter table TABLE drop body", "alter table TABLE add body text default 'new'"], "altered"),
        (["alter table TABLE alter note type text using upper(note)"], "altered"),
        (
            ["drop table TABLE", "create table TABLE (id integer primary key)", "insert into TABLE values (9)"],
            "replaced",
        ),
        (["alter publication TABLE drop table TABLE", "delete from TABLE where id = 2"], "altered"),
        (["drop publication TABLE", "delete from TABLE where id = 2"], "altered"),
        (["select pg_drop_replication_slot('TABLE')", "delete from TABLE where id = 2"], "lost the slot"),
        (["alter table TABLE add c int", "update TABLE set note = 'b'", "alter table TABLE drop c"], "columns changed"),
    ],
)
def test_a_break_in_the_changes_is_mended_by_a_snapshot(feed, statements, note):
    feed.pull()
    feed.run("delete from TABLE where id = 1")
    feed.pull()
    feed.run(*statements)
    assert note in feed.notes_of_a_true_pull()
    feed.run("insert into TABLE values (8)")
    assert feed.notes_of_a_true_pull() == ""
    assert [row[-1] for row in rows_in(feed.outlet().journal.inbox.glob("*.parquet")) if row[0] == "1"].count(
        "true"
    ) == 1


def test_a_position_that_fell_behind_the_slot_is_mended(feed):
    feed.pull()
    feed.run("delete from TABLE where id = 1", "update TABLE set note = 'b'")
    feed.pull()[0].unlink()
    assert "at odds" in feed.notes_of_a_true_pull()
    pulling.reset(feed.outlet())
    max(feed.outlet().journal.folder.glob("*.json")).unlink()
    feed.pull()[0].unlink()  # The position is now older than the slot, and than the publication.
    assert "at odds" in feed.notes_of_a_true_pull()


def test_what_the_server_replays_after_a_crash_counts_once(feed):
    feed.pull()
    feed.run("insert into TABLE values (4)")
    feed.pull()
    feed.server.crash()
    [(confirmed,)] = feed.run("select confirmed_flush_lsn - '0/0' from pg_replication_slots")
    assert confirmed < feed.outlet().position["lsn"]
    feed.run("insert into TABLE values (5)")
    assert rows_in(feed.pull()) == [("5", None, None, "false")]


def test_the_slot_follows_the_log_of_other_tables_and_says_when_it_lags(feed, monkeypatch):
    monkeypatch.setattr(cdc, "IDLE_BYTES", 100_000)
    monkeypatch.setattr(cdc, "LAGGING_BYTES", 100_000)
    assert feed.notes_of_a_true_pull() == ""
    feed.run("create table TABLE_other as select generate_series(1, 5000)")
    assert "weir pull feed --reset" in feed.notes_of_a_true_pull()
    assert feed.run("select pg_current_wal_lsn() - confirmed_flush_lsn < 100000 from pg_replication_slots") == [(True,)]
    pulling.reset(feed.outlet())
    assert feed.leftovers() == []
    feed.run("delete from TABLE where id = 1")
    assert feed.notes_of_a_true_pull() == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("drop constraint TABLE_pkey", "no primary key"),
        ("drop constraint TABLE_pkey, replica identity full", "no primary key"),
        ("drop constraint TABLE_pkey, add primary key (id) deferrable", "no primary key"),
        ("replica identity nothing", "no primary key"),
        ("drop constraint TABLE_pkey, add primary key (id, note)", "come by id, note"),
        ("set unlogged", "is unlogged"),
        ("add weir_deleted boolean", "which cdc adds"),
    ],
)
def test_a_table_that_cannot_be_followed_is_not_published(feed, change, message):
    feed.run(f"alter table TABLE {change}")
    assert message in feed.problem()
    assert feed.leftovers() == []
    feed.run("update TABLE set note = 'b'")


def test_a_table_that_loses_its_key_is_published_no_more(feed):
    feed.pull()
    feed.run("alter table TABLE drop constraint TABLE_pkey")
    assert "no primary key" in feed.problem()
    feed.run("update TABLE set note = 'b'")


@pytest.mark.parametrize("limit", ["where (id > 1)", "(id, note)", "with (publish = 'insert')"])
def test_a_publication_that_leaves_changes_out_is_refused(feed, limit):
    feed.run(f"create publication TABLE for table TABLE {limit}")
    assert "does not have all the changes" in feed.problem()


def test_the_publication_of_another_table_is_left_alone(feed):
    feed.run("create table TABLE_other (id integer primary key)", "create publication TABLE for table TABLE_other")
    assert "does not have all the changes" in feed.problem()
    pulling.reset(feed.outlet())
    feed.run("drop publication TABLE")


def test_a_role_that_only_reads_is_told_what_it_needs(feed, monkeypatch):
    feed.run("create role TABLE login replication", "grant select on TABLE to TABLE")
    monkeypatch.setenv("SHOP_DB", feed.server.url_for(feed.table))
    feed.run(feed.problem().partition("owner to run: ")[2], "alter table TABLE enable row level security")
    assert "row-level security" in feed.problem()
    assert len(feed.leftovers()) == 1
    feed.run("alter table TABLE disable row level security")
    feed.pull()
    feed.run("delete from TABLE where id = 1")
    assert feed.notes_of_a_true_pull() == ""


def test_a_snapshot_does_not_wait_for_ever(feed, monkeypatch):
    monkeypatch.setattr(slot, "TIMEOUT_SECONDS", 1)
    with closing(feed.server.connect()) as slow:
        slow.execute(f"insert into {feed.table} values (4)")
        assert "waits for open transactions" in feed.problem()
        slow.commit()
    assert feed.notes_of_a_true_pull() == ""


def test_a_table_describes_the_contract_that_it_needs(feed):
    described = cdc.describe(feed.contract.settings.pull)
    assert described.settings == {"key": ["id"], "deleted_when": "weir_deleted", "nulls": []}
    assert described.types == {"id": "integer", "note": "varchar", "body": "varchar", "weir_deleted": "boolean"}
    assert feed.leftovers() == []
