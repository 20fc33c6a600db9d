"""What Kafka, NATS and a webhook bring to the inbox, with no dbt."""

import shutil
import socket
import sqlite3
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest
from brokers import SECRET, MockKafka, jetstream, post, signed
from confluent_kafka import Consumer, Producer
from servers import free_port

from bad_events import COLUMNS, SETTINGS, event
from pulled import Pulled
from weir.ingest.pull import events, kafka, nats, pulling
from weir.ingest.pull.outlet import Outlet
from weir.ingest.pull.webhook import server
from weir.ingest.pull.webhook.spool import Spool
from weir.watch.webhooks import Webhooks

RESET = "weir pull feed --reset"
EVENTS = [event(id) for id in range(40)]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("TEST_SECRET", SECRET)
    monkeypatch.setattr(pulling, "WAITS", ())


@pytest.fixture(scope="module")
def js(tmp_path_factory):
    with jetstream(tmp_path_factory.mktemp("nats")) as running:
        yield running


@pytest.fixture(scope="module")
def cluster():
    return MockKafka()


@pytest.fixture
def hook(tmp_path):
    pulled = feed(tmp_path, {"type": "webhook", "secret_env": "TEST_SECRET", "port": free_port(), "per_second": 50})
    with closing(Webhooks(pulled.home)) as webhooks:
        webhooks.follow([pulled.contract])
        webhooks.listen()
        assert not webhooks.problems
        pulled.post = lambda body, *more: post(pulled.contract.settings.pull.port, "feed", body, *more)
        yield pulled


def feed(folder, pull):
    return Pulled(folder, COLUMNS, pull=pull, **SETTINGS)


def lines(files):
    return [line for file in files for line in file.read_bytes().splitlines()]


def move(pulled, edit):
    outlet = pulled.outlet()
    edit(position := pulled.outlet().position)
    outlet.commit(position)


@pytest.mark.parametrize("kind", ["kafka", "nats", "webhook"])
def test_a_pull_that_fails_at_any_commit_loses_and_doubles_nothing(kind, js, cluster, hook, tmp_path, monkeypatch):
    if kind == "kafka":
        [source, *_] = [cluster.send("crash", EVENTS[number::4], number) for number in range(4)]
    elif kind == "nats":
        source = js.add("crash")
        js.send("crash", EVENTS)
    else:
        assert {hook.post(each) for each in EVENTS} == {202}
    pulled, commit, calls = hook if kind == "webhook" else feed(tmp_path, source), Outlet.commit, count()

    def failing(outlet, position):
        turn = next(calls) % 3
        if turn != 1:
            commit(outlet, position)
        if turn:
            raise OSError("No space left")

    monkeypatch.setattr(events, "FILE_BYTES", 150)
    with monkeypatch.context() as patch:
        patch.setattr(Outlet, "commit", failing)
        assert all("No space left" in pulled.problem() for _ in range(4))
    assert pulled.pull() and not pulled.pull()
    files = sorted(tmp_path.glob("inbox/feed/*.jsonl"))
    assert len(files) == 8 and sorted(lines(files)) == sorted(EVENTS)


def test_kafka_gives_tombstones_and_new_partitions(cluster, tmp_path):
    pulled = feed(tmp_path, cluster.send("grows", [EVENTS[0], None, b""]))
    assert lines(pulled.pull()) == [EVENTS[0], b'"(a tombstone) k"', b'""']
    # The mock cannot add a partition, so the position forgets one.
    move(pulled, lambda position: position["partitions"].pop("3"))
    cluster.send("grows", EVENTS[1:3], 3)
    cluster.send("grows", EVENTS[3:4], 0)
    assert sorted(lines(pulled.pull())) == EVENTS[1:4]


def test_kafka_asks_for_committed_events_and_steps_over_markers(cluster, tmp_path, monkeypatch):
    """The mock serves aborted events whatever it is asked, so only the asking can be tested."""
    asked = []
    monkeypatch.setattr(kafka, "Consumer", lambda settings: asked.append(settings) or Consumer(settings))
    pulled = feed(tmp_path, cluster.send("deals", EVENTS[:1]) | {"client": {"isolation.level": "read_uncommitted"}})
    producer = Producer({"bootstrap.servers": cluster.servers, "transactional.id": "t", "log_level": 0})
    producer.init_transactions(30)
    pulled.pull()
    for each in EVENTS[1:3]:
        producer.begin_transaction()
        producer.produce("deals", each, partition=0)
        producer.commit_transaction(30)
        assert lines(pulled.pull()) == [each] and not pulled.pull()
    assert {settings["isolation.level"] for settings in asked} == {"read_committed"}


def test_kafka_reports_what_retention_dropped(cluster, tmp_path):
    pulled = feed(tmp_path, cluster.send("short", EVENTS[:2]))
    pulled.pull()
    large = [event(id, note="x" * 900_000) for id in range(8)]
    cluster.send("short", large)
    assert all(
        "Events are lost: Kafka dropped offsets 2 to" in (text := pulled.problem()) and RESET in text for _ in "12"
    )
    pulling.reset(pulled.outlet())
    kept = lines(pulled.pull())
    assert 0 < len(kept) < 8 and kept == large[-len(kept) :]


@pytest.mark.parametrize(
    "edit",
    [
        lambda position: position.update(cluster="another"),
        lambda position: position["partitions"].update({"4": {"next": 0}}),
        lambda position: position["partitions"]["0"].update(next=1_000),
        lambda position: position["partitions"]["0"].update(last=[position["partitions"]["0"]["last"][0], 0]),
    ],
)
def test_kafka_notices_another_log(cluster, tmp_path, edit):
    pulled = feed(tmp_path, cluster.send("other", EVENTS[:2]))
    pulled.pull()
    move(pulled, edit)
    cluster.send("other", EVENTS[2:4])
    assert "is not as it was last pulled" in pulled.problem()


@pytest.mark.parametrize("subject", [None, "a"])
def test_nats_reports_what_retention_dropped(js, tmp_path, subject):
    name = f"short{subject}"
    pulled = feed(tmp_path, js.add(name, max_msgs=5) | {"subject": subject and f"{name}.a"})
    assert not pulled.pull()
    js.send(name, EVENTS[:7])
    assert "dropped some or all of sequence 1 to 2" in (problem := pulled.problem()) and RESET in problem
    pulling.reset(pulled.outlet())
    assert lines(pulled.pull()) == EVENTS[2:7]
    js.send(name, EVENTS[7:9])
    js.do(lambda js: js.purge_stream(name))
    assert "sequence 8 to 9" in pulled.problem()


def test_nats_passes_over_other_subjects_and_not_over_a_hole(js, tmp_path):
    source = js.add("mixed", max_msgs=6)
    one, every = feed(tmp_path / "one", source | {"subject": "mixed.a"}), feed(tmp_path / "every", source)
    for turn in range(3):
        js.send("mixed", EVENTS[turn : turn + 1])
        js.send("mixed", EVENTS[10:14], "b")
        assert lines(one.pull()) == [EVENTS[turn]] and len(lines(every.pull())) == 5
    js.send("mixed", EVENTS[:3])
    js.do(lambda js: js.delete_msg("mixed", 17))
    assert "sequence 17 to 17" in every.problem()


def test_nats_notices_a_stream_that_was_made_again(js, tmp_path):
    pulled = feed(tmp_path, js.add("again"))
    js.send("again", EVENTS[:2])
    pulled.pull()
    js.do(lambda js: js.delete_stream("again"))
    assert "stream not found" in pulled.problem()
    js.add("again")
    js.send("again", EVENTS[:5])
    assert "has been made again" in pulled.problem()


def test_nats_goes_on_after_an_edit_to_its_stream_and_a_restart(tmp_path):
    with jetstream(tmp_path, port := free_port()) as js:
        pulled = feed(tmp_path, js.add("kept"))
        js.send("kept", EVENTS[:2])
        pulled.pull()
    for turn in (2, 3):
        with jetstream(tmp_path, port) as js:
            js.send("kept", [EVENTS[turn]])
            js.do(lambda js, turn=turn: js.update_stream(name="kept", subjects=["kept.*"], max_msgs=100 * turn))
            assert lines(pulled.pull()) == [EVENTS[turn]]


def test_a_broker_that_cannot_be_used_gets_a_plain_message(js, tmp_path, monkeypatch):
    assert "retention is limits" in feed(tmp_path, source := js.add("work", retention="workqueue")).problem()
    monkeypatch.setenv("TEST_SECRET", "wrong")
    assert "Authorization Violation" in feed(tmp_path, source).problem()
    monkeypatch.setattr(kafka, "TIMEOUT_SECONDS", 0.3)
    port = free_port()
    for module, url in [(kafka, f"kafka://127.0.0.1:{port}/orders"), (nats, f"nats://127.0.0.1:{port}/orders")]:
        source = module.from_url(url, {})
        settings = SETTINGS | module.describe(source).settings
        problem = Pulled(tmp_path, COLUMNS, pull=source.written(), **settings).problem()
        assert f"127.0.0.1:{port} did not serve orders" in problem


def test_a_webhook_takes_only_signed_events_within_its_limits(hook, monkeypatch):
    port, body = hook.contract.settings.pull.port, EVENTS[0]
    socket.create_server(("127.0.0.2", port)).close()  # It would be taken if weir listened at every address.
    wrong = [{}, signed(body, "guess"), signed(b"other"), {"X-Weir-Signature": "é"}, {"X-Weir-Signature": "sha256="}]
    assert {hook.post(body, headers) for headers in wrong} == {401}
    assert (hook.post(body, None, "PUT"), post(port, "other", body)) == (405, 404)
    assert hook.post(b"", {"Content-Length": str(2**20 + 1)}) == 413
    with monkeypatch.context() as patch:
        patch.setattr(Spool, "add", lambda *_: sqlite3.connect(":memory:").execute("insert into a_full_disk"))
        assert hook.post(body) == 503
    assert not hook.pull()

    clock = SimpleNamespace(monotonic=lambda: 1e9)
    monkeypatch.setattr(server, "time", clock)
    assert [hook.post(body) for _ in range(52)] == [202] * 50 + [429] * 2
    clock.monotonic = lambda: 1e9 + 0.05
    assert [hook.post(body) for _ in range(3)] == [202, 202, 429]
    assert lines(hook.pull()) == [body] * 52


def test_a_webhook_reports_events_that_are_no_longer_anywhere(hook, tmp_path):
    hook.pull()
    hook.post(EVENTS[0])
    hook.pull()[0].unlink()
    assert "Events are lost: 1 that were pulled" in hook.problem()
    shutil.rmtree(tmp_path / "webhooks")
    assert "is not as it was last pulled" in hook.problem()
