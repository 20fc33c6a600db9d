"""Whatever writes to the warehouse waits for a reader, and not for another writer."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import duckdb
import pytest

from harness import Project
from weir.errors import WeirError
from weir.state import warehouse


@contextmanager
def held(file, read_only):
    duckdb.connect(file).close()
    script = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], {read_only}); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script, file], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        yield other


def test_a_build_waits_until_a_reader_has_finished(tmp_path):
    project, log = Project.empty(tmp_path / "project"), tmp_path / "log"
    project.write("models/one.sql", "{{ config(meta={'publish': true}) }} select 1 as id")
    log.touch()
    with held(project.home / "warehouse.duckdb", read_only=True):
        build = project.start("dbt", "build", log=str(log))
        while build.is_alive() and "for a reader to close" not in log.read_text():
            time.sleep(0.1)
    build.join()
    assert build.exitcode == 0 and "for a reader to close" in log.read_text(), log.read_text()
    assert project.published("from one") == [(1,)]


def test_a_reader_that_stays_is_named_in_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(warehouse, "WAIT_SECONDS", 1)
    with held(tmp_path / "w.duckdb", read_only=True), pytest.raises(WeirError, match="is still reading"):
        warehouse.connect(tmp_path / "w.duckdb")


@pytest.mark.parametrize("read_only", [True, False])
def test_a_writer_is_not_waited_for(tmp_path, read_only):
    with held(tmp_path / "w.duckdb", read_only=False) as other:
        (timer := threading.Timer(10, other.stdin.close)).start()
        with pytest.raises(WeirError, match="Another build"):
            warehouse.connect(tmp_path / "w.duckdb", read_only=read_only)
        timer.cancel()
