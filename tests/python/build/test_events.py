"""Feeds with `extract: events`, in one project: batching, bad events, expiry and rules that are marked for alerts."""

import random
from decimal import Decimal

import pytest

import loopback
from bad_events import BAD, COLUMNS, SETTINGS, event
from harness import Project, rule
from pulled import Pulled
from weir.alerts import troubles
from weir.contracts.pull.source import PULLED_FILES
from weir.errors import WeirError
from weir.ingest.pull import events, settling
from weir.state.files import write_atomically

servers = loopback.servers
NATS = {"type": "nats", "url": "nats://127.0.0.1:1", "stream": "S"}
LARGE = {"weir.in_range": {"arguments": {"max": 50_000}, "config": {"severity": "warn", "meta": {"alert": True}}}}
TOLERANT = rule("weir.max_reject_ratio", ratio=1)
TESTED = COLUMNS | {"amount": ("decimal(12, 2)", "not_null")}


def test_batching_bad_events_expiry_and_alerts(tmp_path, servers):
    project, draw = Project.empty(tmp_path / "bank"), random.Random(1)
    project.environment = servers.environment
    for feed in ("apart", "together"):
        project.add_feed(feed, TESTED, files=PULLED_FILES, **SETTINGS)
    paid = {
        "id": "integer",
        "paid_at": ("timestamp", {"meta": {"nanoseconds": "drop"}}),
        "amount": ("integer", LARGE),
        "card": ("varchar", {"meta": {"personal": True}}),
    }
    timing = {"latest_by": "paid_at", "event_time": "paid_at", "time_to_live_hours": 1.5}
    project.add_feed("paid", paid, files=PULLED_FILES, **SETTINGS | timing)
    project.add_feed(
        "filed", {"id": "integer", "underscore_id": "varchar"}, files="*.jsonl", ignored_columns="My Trace"
    )
    project.deliver("filed/a.jsonl", '{"_id": "a", "id": 1, "my_trace": {"span": {"x": 1}}}')
    project.deliver("filed/b.jsonl", '{"id": 2, "_id": "b", "myTrace": {"y": 1}}')
    pulled = Pulled(project.home, COLUMNS, pull=NATS, **SETTINGS)

    def deliver(feed, batch):
        events.deliver(outlet := pulled.outlet(), batch, {})
        for name in outlet.delivered:
            project.deliver(f"{feed}/{name}", (project.home / "inbox/feed" / name).read_bytes())
            (project.home / "inbox/feed" / name).unlink()

    def pay(second, *rows):
        line = '{{"id": {}, "paid_at": "2024-01-01T{}Z", "amount": {}, "card": "4111-secret"}}\n'
        project.deliver(f"paid/2024-01-01_1200{second:02}_0.jsonl", "".join(line.format(*row) for row in rows))

    def rows(feed):
        return project.published(f"select id, seq, amount from {feed} order by id")

    good = [event(id, seq, amount=id * seq) for id in range(1, 9) for seq in (1, 2, 3)]
    good += [b'{\r\n  "Id": 9,\n  "SEQ": 3, "amount": 27, "unset": null\n}']
    # Alone, these would look like a file with the other decimal mark.
    respelled = [event(1, 9, amount="1.234,50"), event(20, 1, amount="1,234")]
    newer = event(1, 4, amount=4, Shoe_Size=38, Trace={"id": "a", "span": {"n": 1}})
    mixed = [*good, *good[:9], *(bad for bad, _ in BAD), *respelled, newer]
    deliver("together", draw.sample(mixed, len(mixed)))
    for batch in (*([bad] for bad, _ in BAD), respelled, [newer], good[::-1], good[:9], good[:9]):
        deliver("apart", batch)
    pay(0, (1, "10:30:00", 5), (2, "10:29:59", 5), (3, "11:59:00", 50_001), (4, "12:30:00", 50_000))
    pay(2, (4, "12:30:00.5", 7), (4, "12:30:00.123456789", 8))
    project.deliver("paid/2024-01-01_120003_0.jsonl", '{"id": 1, "amount": 199}')
    amounts = {"north": 12_345, "south": 23_456, "east": 34_567, "west": 70_368}  # The last is the others' sum.
    sums = "".join(f'{{"id": "{id}", "amount": {amount}}}\n' for id, amount in amounts.items())
    sources = {"summed": {"extract": "events", "latest_by": "id"}, "summed_file": {}}
    for feed, settings in sources.items():
        project.add_feed(feed, {"id": "varchar", "amount": "integer"}, [TOLERANT], files="*", key="id", **settings)
        project.deliver(f"{feed}/a.jsonl", sums)
    output = project.weir("run").output

    assert project.published("select (select count(*) from summed), count(*) from summed_file") == [(4, 3)]
    assert rows("apart") == rows("together") == [*((id, 3, Decimal(3 * id)) for id in range(1, 10)), (20, 1, 1234)]
    broken = "select string_agg(rule, ' ' order by rule) from audit.quarantine where feed = 'apart' group by path"
    assert project.rows(broken + " order by path") == [(why,) for _, why in BAD] + [("type",), ("unknown_field",)]
    assert len(project.rows("describe raw.apart")) == len(COLUMNS) + 4
    assert project.rows("select rule, value from audit.quarantine where feed = 'paid' order by rule") == [
        ("expired", "2024-01-01T10:29:59Z"),
        ("presence", None),
    ]
    assert project.published("select amount from paid where id = 4") == [(7,)]
    assert project.published("select id, underscore_id from filed order by id") == [(1, "a"), (2, "b")]
    assert project.rows("select _is_stale from stg_paid order by id") == [(True,), (False,), (False,)]
    [(reason,)] = project.rows("select distinct reason from audit.quarantine where rule = 'malformed'")
    assert reason.startswith("is not one JSON object")
    shown = '{"Shoe_Size": "38", "Trace.id": "a", "Trace.span.n": "1"}'
    assert project.rows("select distinct value from audit.quarantine where value ilike '%shoe%'") == [(shown,)]
    told = "1 new row(s) break the rule that amount must be at most 50000."
    sent = servers.take()["team"]
    assert f"Alert: paid: {told} The first is record 3" in output and told in sent
    assert not any(value in sent for value in ("secret", "50001", ".jsonl"))

    # The large payment comes again beside a new one, which a plain build is the first to see.
    pay(1, (3, "11:59:00", 50_001), (5, "11:59:30", 70_000))
    project.add_feed(
        "apart", TESTED | {"shoe_size": "integer"}, files=PULLED_FILES, ignored_columns="trace", **SETTINGS
    )
    project.add_feed("together", TESTED, files=PULLED_FILES, ignored_columns=["shoe size", "trace"], **SETTINGS)
    assert f"Alert: paid: {told} The first is record 2" in project.build().output
    assert rows("apart") == rows("together") and rows("apart")[0] == (1, 4, 4)
    assert project.published("select shoe_size from apart where id = 1") == [(38,)]
    assert project.published("select list(id order by id) from paid") == [([1, 3, 4, 5],)]
    project.weir("run")
    assert told in servers.take()["team"]
    project.weir("run")
    assert servers.take() == {}


def test_a_failed_pull_is_told_with_advice_that_can_help(tmp_path):
    pulled = Pulled(tmp_path, COLUMNS, pull=NATS, **SETTINGS)
    outlet = pulled.outlet()
    lost = events.lost(outlet, "Events are lost: hunter2 dropped them")
    for problem, alert, advice in [
        ("hunter2 is down.", "It could not be pulled.", "Without it:\n  weir pull feed"),
        (lost, "It could not be pulled, and events are lost.", "is running, and run:\n  weir pull feed --reset"),
    ]:
        write_atomically(outlet.journal.failure, f"feed could not be pulled. {problem}")
        [(_, blocker)] = settling.failures(pulled.home, [outlet.contract])
        assert blocker.endswith(advice)
        record = {"blocked_feeds": {"feed": blocker.partition("\n")[0]}, "files": []}
        [trouble] = troubles._blocked(troubles._Run(record, {}))
        assert trouble.details == [f"{alert} {troubles.ASK}"]


def test_only_a_row_rule_can_be_marked(tmp_path):
    project, marked = Project.empty(tmp_path), rule("weir.row_count", min=1)
    marked["weir.row_count"]["config"]["meta"] = {"alert": True}
    project.add_feed("paid", COLUMNS, [marked])
    assert "alert is for a rule about single rows" in project.build(expect=1).output


@pytest.mark.parametrize(
    ("edit", "advice"),
    [
        ({"extract": "incremental"}, "Set extract: events"),
        ({"key": []}, "may come twice. Add a key"),
        ({"latest_by": None}, "out of order. Add latest_by"),
        ({"records": "data"}, "records would be ignored"),
        ({"format": "json"}, "Remove format"),
        ({"time_to_live_hours": 1}, "event_time"),
        ({"pull": NATS | {"url": "nats://me:hunter2@host"}}, "name a variable"),
        (
            {"pull": {"type": "kafka", "servers": "h:1", "topic": "t", "client": {"sasl.password": "hunter2"}}},
            "secrets_env",
        ),
        ({"pull": {"type": "webhook"}}, "secret_env"),
    ],
)
def test_a_contract_that_could_lose_or_double_events_is_refused(tmp_path, edit, advice):
    with pytest.raises(WeirError, match=advice) as error:
        Pulled(tmp_path, COLUMNS, **SETTINGS | {"pull": NATS} | edit)
    assert "hunter2" not in str(error.value)
