"""One `weir watch`, with a feed from each kind of stream and one whose broker never answers."""

import json
import re
import socket
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from brokers import SECRET, MockKafka, jetstream, post
from servers import free_port, is_listening, wait_for

import loopback
from bad_events import COLUMNS, SETTINGS, event
from harness import Project
from pulled import Pulled
from weir.ingest.pull import pulling
from weir.state.decisions import decide
from weir.state.home import Home
from weir.watch import log, sources

servers = loopback.servers
LARGE = {"weir.in_range": {"arguments": {"max": 50_000}, "config": {"meta": {"alert": True}}}}


@contextmanager
def watching(project, output):
    output.touch()
    process = project.start("weir", "watch", log=output)
    try:
        yield process
    finally:
        process.kill()
        process.join()
        print(output.read_text())


def test_a_day_in_the_life(tmp_path, servers):
    project, kafka, port, output = Project.empty(tmp_path / "bank"), MockKafka(), free_port(), tmp_path / "log"
    project.environment = servers.environment | {"TEST_SECRET": SECRET}

    def shows(table, ids):
        with suppress(duckdb.Error):
            return project.published(f"select id from {table} order by id") == [(id,) for id in ids]

    def said(text):
        return output.read_text().count(text)

    with jetstream(tmp_path) as js, socket.create_server(("127.0.0.1", 0)) as silent:
        hung = {"type": "nats", "url": f"nats://127.0.0.1:{silent.getsockname()[1]}", "stream": "S"}
        hook = {"type": "webhook", "secret_env": "TEST_SECRET", "port": port}
        project.add_feed(
            "cards", COLUMNS | {"amount": ("integer", LARGE)}, group="a", pull=js.add("S"), nulls=[], **SETTINGS
        )
        project.add_feed("hooks", COLUMNS, group="b", pull=hook, nulls=[], **SETTINGS)
        project.add_feed("other", COLUMNS, group="c", pull=kafka.send("t", [event(1), None]), nulls=[], **SETTINGS)
        for feed in ("cards", "hooks", "other"):
            project.edit(f"models/{feed}.yml", "files: '{date}.csv'", "")

        with watching(project, output):
            wait_for(lambda: is_listening(port), "the webhook")
            assert {post(port, "hooks", event(id)) for id in range(20)} == {202}

        js.send("S", [event(1), b"nonsense", event(2, amount=50_001)])
        with watching(project, output) as process:
            wait_for(lambda: said("Sent by WEIR_ALERTS"), "the alert")
            assert shows("hooks", range(20)) and shows("cards", [1]) and shows("other", [1])
            assert "amount must be at most 50000" in servers.take()["team"] and said("Built in") == 1
            time.sleep(3)
            assert project.rows("select count(*) from raw.hooks") == [(20,)] and said("Built in") == 1
            assert "weir watch is running" in project.weir("pull", expect=1).output
            descriptors = len(list(Path(f"/proc/{process.pid}/fd").iterdir()))

            project.write("models/typo.sql", "select {{ ref('cards' }}")
            wait_for(lambda: said("typo.sql"), "the failed build")
            js.send("S", [event(3)])
            assert post(port, "hooks", event(20)) == 202
            wait_for(lambda: len(list(project.home.glob("inbox/*/*.jsonl"))) == 2, "pulls while the project is broken")

            project.add_feed("other", COLUMNS, group="c", pull=hung, nulls=[], **SETTINGS)
            project.edit("models/other.yml", "files: '{date}.csv'", "")
            project.add_feed("files", {"id": "integer"}, group="d")
            project.deliver("files/2024-01-01.csv", "id,extra\n7,x\n")
            (project.root / "models/typo.sql").unlink()
            wait_for(lambda: said("files/2024-01-01.csv"), "the held file")
            assert shows("cards", [1, 3]) and shows("hooks", range(21))

            # A decision is made while a build has the warehouse.
            js.send("S", [event(4)])
            wait_for((project.home / "warehouse.duckdb.wal").exists, "a build")
            decide(Home(project.home / "warehouse.duckdb"), "files/2024-01-01.csv", None, "accept", "known")
            wait_for(lambda: shows("files", [7]), "the accepted file")
            assert shows("cards", [1, 3, 4]) and len(list(Path(f"/proc/{process.pid}/fd").iterdir())) < descriptors + 25
            process.terminate()
            process.join(60)
            assert process.exitcode == 0 and output.read_text().endswith("Stopped.\n") and not is_listening(port)

    assert (said("typo.sql"), said("is held"), said("Alert:"), said("Traceback"), said(SECRET)) == (1, 1, 1, 0, 0)
    assert not list(project.home.glob("inbox/*/*.jsonl"))


def test_a_source_that_fails_is_rested_and_holds_up_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(pulling, "WAITS", ())
    monkeypatch.setattr(sources, "PATIENCE_SECONDS", 0.1)
    monkeypatch.delenv("TEST_SECRET", raising=False)
    kafka = MockKafka()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        pulls = {
            "hung": {"type": "nats", "url": f"nats://127.0.0.1:{silent.getsockname()[1]}", "stream": "S"},
            "deaf": {"type": "webhook", "secret_env": "TEST_SECRET", "port": free_port()},
            "well": kafka.send("t", [event(1)]),
        }
        contracts = [Pulled(tmp_path, COLUMNS, pull=pull, **SETTINGS).contract for pull in pulls.values()]
        running = sources.Sources(Home(tmp_path / "warehouse.duckdb"), 60)
        running.follow([each.model_copy(update={"feed": name}) for name, each in zip(pulls, contracts, strict=True)])
        for count in (1, 2):
            wait_for(lambda n=count: running.pull() or len(list(tmp_path.glob("inbox/well/*.jsonl"))) == n, "a pull")
            kafka.send("t", [event(count)] * (count == 1))
        assert running.remarks() == [(tmp_path / "inbox/deaf/.pull/failure.txt").read_text()]
        assert "deaf is not listening. The environment variable TEST_SECRET" in running.remarks()[0]
    wait_for(lambda: "hung could not be pulled" in running.remarks()[0], "the failure")
    tried = []
    monkeypatch.setattr(pulling, "pull", lambda outlet: tried.append(outlet.contract.feed))
    wait_for(lambda: running.pull() or tried, "another pull")
    running.close()
    assert set(tried) == {"well"}


def test_the_log_and_the_records_of_routine_builds_stay_small(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(log, "KEPT_RECORDS", 3)
    home = Home(tmp_path / "warehouse.duckdb")
    home.audit.mkdir()
    kept = log.Log(home)
    for number in range(10):
        blockers = [f"orders/2024-01-0{number}.csv is held"] * (number >= 2)
        record = {"run_id": str(number), "blockers": blockers, "unmatched_files": [], "unfinished_files": []}
        (home.audit / f"{number}.json").write_text(json.dumps(record))
        kept.build(record, 1)
    assert re.findall(r"\S+ is held", capsys.readouterr().out) == ["orders/2024-01-02.csv is held"]
    assert sorted(file.stem for file in home.audit.iterdir()) == ["2", "7", "8", "9"]
