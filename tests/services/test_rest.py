"""Pulling from an API, against a server whose answers each test writes."""

import json
import os
import random
import runpy
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import stores

from pulled import Pulled
from weir.errors import WeirError
from weir.ingest.pull import pulling
from weir.ingest.pull.rest import client, paging

ROWS = [{"id": 1000 + number} for number in range(10)]
TOKEN = "s3cr3t/t0ken+of=length"


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(pulling, "WAITS", (0, 0))
    monkeypatch.setenv("API_TOKEN", TOKEN)
    with stores.api() as server:
        yield server


@pytest.fixture
def feed(api, tmp_path):
    def make(query="", settings=None, **pull):
        pull = {"type": "rest", "url": api.url + query, **pull}
        return Pulled(tmp_path, {"id": "bigint"}, pull=pull, **({"extract": "full"} if settings is None else settings))

    return make


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=waited.append, time=time.time, monotonic=time.monotonic))
    return waited


def records(files):
    return [json.loads(line, parse_float=Decimal) for file in files for line in file.read_text().splitlines()]


def three(start, rows=ROWS):
    return rows[int(start) : int(start) + 3]


def onward(query, text):
    start = int(query.get("at", "x0")[1:]) + 3
    return three(start - 3), text.format(f"x{start}") if start < len(ROWS) else None


def by_header(query):
    rows, link = onward(query, "</orders?at={}>; rel=next")
    return 200, {"Link": link} if link else {}, rows


def by_last_id(query):
    rows = [row for row in ROWS if row["id"] > int(query.get("after", 0))]
    return {"data": rows[:3], "has_more": len(rows) > 3}


PAGINGS = {
    "header": ("", {}, by_header),
    "link": ("", {}, lambda q: dict(zip(["orders", "@odata.nextLink"], onward(q, "?at={}"), strict=True))),
    "token": (
        "?at={next}",
        {"next": "on", "records": "x"},
        lambda q: dict(zip(["x", "on"], onward(q, "{}"), strict=True)),
    ),
    "last id": ("?after={next}", {"next": "data[-1].id"}, by_last_id),
    "pages from 1": ("?p={page}", {}, lambda q: three(3 * int(q.get("p", 1)) - 3)),
    "pages from 0": ("?p={page}", {}, lambda q: three(3 * int(q.get("p", 0)))),
    "fewer than the limit": ("?limit=5&skip={offset}", {}, lambda q: {"items": three(q["skip"]), "total": 10}),
    "one page": ("", {}, lambda q: {"results": ROWS, "count": 10, "next": None}),
    "no paging": ("", {"next": "none"}, lambda q: ROWS),
    "a link after all": ("", {"next": "none"}, by_header),
}


@pytest.mark.parametrize("name", PAGINGS)
def test_every_page_is_read_once(api, feed, name):
    query, settings, api.answer = PAGINGS[name]
    assert records(feed(query, **settings).pull()) == ROWS


def failing_with(answer):
    return lambda query: answer if query else by_header(query)


DOUBTS = {
    "a bare list": ("", {}, lambda q: three(0), "next: none"),
    "a count of the page": ("", {}, lambda q: {"data": three(0), "count": 3}, "next: none"),
    "a larger total": ("", {"next": "none"}, lambda q: (200, {"X-Total-Count": 10}, three(0)), "has 10 records"),
    "a flag": ("", {"next": "none"}, by_last_id, "has more records"),
    "a token": ("", {"next": "none"}, lambda q: {"data": three(0), "nextPageToken": "a"}, "nextPageToken"),
    "a misspelt path": ("?a={next}", {"next": "cursr"}, lambda q: {"data": three(0), "cursor": "a"}, "has cursor"),
    "an ignored page": ("?p={page}", {}, lambda q: three(0), "page 1 again"),
    "an ignored offset": ("?o={offset}", {}, lambda q: three(0), "page 1 again"),
    "a circle": ("", {}, lambda q: {"data": [], "next": "?a=y" if q.get("a") == "x" else "?a=x"}, "page 2 again"),
    "no end": ("", {}, lambda q: {"data": [], "next": f"?a={q.get('a')}x"}, "over 20 pages"),
    "an early end": ("?o={offset}", {}, lambda q: {"data": three(q["o"], ROWS[:6]), "total": 10}, "pages gave 6"),
    "two lists": ("", {}, lambda q: {"data": [], "items": ROWS}, "lists at: data, items"),
    "an outage": ("", {}, failing_with((500, {}, b"")), "tried 3 times"),
    "a lost page": ("", {}, failing_with((404, {}, [])), "answered 404"),
    "a login page": ("", {}, failing_with(b"<html>"), "not JSON"),
    "a cut": ("", {}, failing_with((200, {"Content-Length": 99}, b"[]")), "did not answer in full"),
    "an error as 200": ("", {}, failing_with({"data": [], "errors": ["late"]}), "error in the body"),
    "no records": ("", {}, failing_with({"message": "busy"}), "Set records"),
    "a huge answer": ("", {}, failing_with(ROWS * 100), "Ask for pages"),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_part_is_never_delivered_as_the_whole(api, feed, tmp_path, monkeypatch, name):
    monkeypatch.setattr(paging, "MOST_PAGES", 20)
    monkeypatch.setattr(client, "LARGEST_ANSWER", 5000)
    query, settings, api.answer, message = DOUBTS[name]
    assert message in feed(query, **settings).problem()
    assert [file.name for file in tmp_path.rglob("*") if file.is_file()] == ["failure.txt"]


@pytest.mark.parametrize("key", [[], ["id"]])
@pytest.mark.parametrize("seed", range(8))
def test_rows_that_move_between_pages_are_neither_lost_nor_doubled(api, feed, key, seed):
    chance, table = random.Random(seed), list(ROWS)
    changes = set(chance.sample(range(1, 5), 2))

    def answer(query):
        if len(api.asked) - 1 in changes:
            kind = chance.choice(["delete", "insert", "move"])
            row = {"id": len(api.asked)} if kind == "insert" else table.pop(chance.randrange(len(table)))
            table[:0] = [row] * (kind != "delete")
        return three(query["o"], table)

    api.answer = answer
    assert records(feed("?o={offset}", {"extract": "full", "key": key}).pull()) == table


def test_a_table_that_never_holds_still_fails_unless_it_only_grows_and_has_a_key(api, feed):
    table = [{"id": number} for number in range(100, 160)]
    api.answer = lambda query: (table.pop(0), table[int(query["o"]) :][:20])[1]
    assert "moved between pages" in feed("?o={offset}", {"extract": "full", "key": "id"}).problem()

    before = {row["id"] for row in table}

    def growing(query):
        table[:0] = [{"id": -len(table)}] * (query["o"] == "20")
        return table[int(query["o"]) :][:20]

    api.answer = growing
    assert before <= {row["id"] for row in records(feed("?o={offset}", {"extract": "full", "key": "id"}).pull())}


def test_numbers_keep_every_digit(api, feed):
    api.answer = lambda query: b'[{"id": 123456789012345678901, "a": 12345678901234567.89, "b": {"c": [0.10]}}]'
    [file] = feed(next="none").pull()
    assert file.read_bytes() == api.answer({})[1:-1] + b"\n"


def test_a_cursor_finds_a_row_that_appears_late_and_is_not_misled_by_the_future(api, feed):
    def row(id, minutes):
        return {"id": id, "at": (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()}

    table = [row(1, -90), row(2, -60), row(3, -1), row(4, 600)]
    api.answer = lambda query: [each for each in table if each["at"] > query.get("since", "")]
    pulled = feed("?since={cursor}", {"key": "id"}, cursor="at", next="none")
    assert records(pulled.pull()) == table
    table.append(row(5, -3))
    assert records(pulled.pull()) == table[2:]
    assert pulled.pull() == []
    api.answer = lambda query: [{"id": 6, "at": 7}]
    assert "no time at the cursor at" in pulled.problem()


def test_retry_after_is_obeyed_within_bounds(api, feed, waits):
    later = formatdate(time.time() + 60, usegmt=True)
    answers = [(429, {"Retry-After": 7}, b""), (503, {"Retry-After": later}, b""), (429, {}, b""), ROWS]
    api.answer = lambda query: answers.pop(0)
    assert records(feed(next="none").pull()) == ROWS
    assert waits == [7, pytest.approx(45, abs=15), 4]
    for seconds, requests in ((3600, 1), (1, client.TRIES)):
        api.asked.clear()
        api.answer = lambda query, seconds=seconds: (429, {"Retry-After": seconds}, b"")
        assert "more than weir waits" in feed().problem()
        assert len(api.asked) == requests


@pytest.mark.parametrize(
    ("query", "auth", "place", "expected"),
    [
        ("", "bearer", "Authorization", f"Bearer {TOKEN}"),
        ("", "basic", "Authorization", "Basic czNjcjN0L3Qwa2VuK29mPWxlbmd0aA=="),
        ("", "X-Api-Key", "X-Api-Key", TOKEN),
        ("?k={token}", "bearer", "k", TOKEN),
    ],
)
def test_the_token_goes_to_the_api_alone(api, feed, tmp_path, caplog, query, auth, place, expected):
    caplog.set_level("INFO")
    pulled = feed(query, token_env="API_TOKEN", auth=auth)
    answers = [(302, {"Location": "/moved"}, b""), {"data": [{"self": TOKEN}], "next": "?at=x"}, {"data": ROWS}]
    api.answer = lambda query: answers.pop(0)
    assert records(pulled.pull())[1:] == ROWS
    assert [{**query, **headers}[place] for query, headers in api.asked] == [expected] * 3

    with stores.api() as other:
        away = f"{other.url}?k={TOKEN}"
        for answer in ((307, {"Location": away}, b""), {"data": ROWS, "next": away}):
            api.answer = lambda query, answer=answer: answer
            assert f"leads on to http://127.0.0.1:{other.server_port}," in pulled.problem()
        assert other.asked == []
    api.answer = lambda query: (401, {}, TOKEN.encode())
    assert "Check token_env" in pulled.problem()
    assert "s3cr3t" not in caplog.text + "".join(file.read_text() for file in tmp_path.rglob("*") if file.is_file())


def test_telemetry_is_off_whatever_the_environment_says(api, feed, monkeypatch):
    from dlt.common.runtime import anon_tracker

    monkeypatch.setenv("RUNTIME__DLTHUB_TELEMETRY", "true")
    runpy.run_path(client.__file__)
    assert os.environ["RUNTIME__DLTHUB_TELEMETRY"] == "false"
    api.answer = by_header
    feed().pull()
    assert anon_tracker._ANON_TRACKER_ENDPOINT is None


@pytest.mark.parametrize(
    ("query", "settings", "pull", "message"),
    [
        ("", {}, {}, "Add extract: full, or a key"),
        ("?s={cursor}", {}, {"cursor": "at"}, "Add a key"),
        ("?s={cursor}", None, {"cursor": "at"}, "Remove extract: full"),
        ("?s={cursor}", None, {}, "go together"),
        ("?s={next}", None, {}, "Say where"),
        ("?s={pages}", None, {}, "whole value"),
        ("?a={page}&b={offset}", None, {}, "two ways"),
        ("?k={token}", None, {}, "token_env"),
        ("?api_key=hunter2", None, {}, "in place of the secret"),
        ("", None, {"url": "http://me:hunter2@127.0.0.1/"}, "take the credentials out"),
    ],
)
def test_settings_that_would_lose_rows_or_show_a_secret_are_refused(feed, query, settings, pull, message):
    with pytest.raises(WeirError, match=message) as error:
        feed(query, settings, **pull)
    assert "hunter2" not in str(error.value)
