"""Publishing after damage, beside readers, when killed and on a full disk."""

import itertools
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from publishing import FACTS, PEOPLE, SETUP, Site, stamped
from weir.errors import WeirError
from weir.text.names import literal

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


@pytest.mark.parametrize("step", ["write", "prepare", "show"])
def test_cache_left_by_a_failed_publish_hides_no_change(site: Site, step: str, monkeypatch: pytest.MonkeyPatch) -> None:
    def fail(*_: object) -> None:
        raise OSError("No space left on device")

    site.publish(stamped("a", "a"))
    site.sql("update facts set amount = 0 where id = 2")
    with monkeypatch.context() as patch, pytest.raises(WeirError, match="The earlier release, 000001, stays"):
        patch.setattr(site.store, step, fail)
        site.publish(stamped("a", "b"))
    assert site.ids() == [1]
    assert site.publish(stamped("a", "b")).release == "000002"
    site.assert_shows(FACTS)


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


@pytest.mark.parametrize("has_written", [False, True])
def test_tool_that_writes_to_a_replaced_file_cannot_harm_the_new_one(site: Site, has_written: bool) -> None:
    script = """if True:
        import duckdb, os, sys
        connection = duckdb.connect(sys.argv[1])
        for statement in sys.stdin:
            try:
                print(connection.execute(statement).fetchall(), flush=True)
            except duckdb.Error:
                print("refused", flush=True)
        os._exit(0)
    """
    site.publish()
    site.publish_a_change()
    assert not site.database.with_suffix(".duckdb.wal").is_symlink()
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script, site.database], stdin=pipe, stdout=pipe, text=True) as tool:

        def ask(statement: str) -> str:
            print(statement, file=tool.stdin, flush=True)
            return tool.stdout.readline()

        assert ask("delete from people" if has_written else "select 1") == "[(1,)]\n"
        for _ in range(2):
            site.publish_a_change()
            for statement in (
                "create or replace table small as select 1",
                "checkpoint",
                "create or replace table notes as select 2",
                "create or replace table large as select md5(range::text) from range(130000)",
                "create or replace table notes as select 3",
            ):
                assert ask(statement)
                site.assert_shows()
        assert ask("select sum(amount)::text from facts") == "[('8.50',)]\n"
    site.assert_shows()
    with duckdb.connect(site.database) as next_tool:
        assert next_tool.execute("show tables").fetchall() == [("facts",), ("people",)]


CHANGE = "update facts set amount = amount + 1; update people set name = 'Grace'"


def publish_in_child(site: Site, prelude: str, change: str = CHANGE) -> "subprocess.CompletedProcess[str]":
    script = f"""if True:
        import itertools, os, pathlib, resource, sys, duckdb
        from weir.publish.files.store import FileStore
        from weir.publish.mart import Mart
        from weir.publish.publisher import publish
        connection = duckdb.connect().execute({SETUP + change!r})
        {prelude}
        store = FileStore(pathlib.Path({str(site.published)!r}), connection)
        publish(store, {[FACTS, PEOPLE]!r}, {{}}, keep=1, grace=0)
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
