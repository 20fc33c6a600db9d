"""A JetStream stream, read through a consumer that lasts one pull. The position has the next sequence number."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from nats import errors
from nats.aio.client import Client
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy

from weir.contracts.pull.streams import Nats
from weir.contracts.strict import Record
from weir.contracts.validation import validate
from weir.errors import WeirError
from weir.ingest.pull import events
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, Outlet, UnavailableError, secret

FETCH_EVENTS, FETCH_BYTES = 5_000, 4 * 2**20


def from_url(url: str, options: Record) -> Nats:
    """nats://HOST:PORT/STREAM"""
    parts = urlsplit(url)
    return validate(
        Nats, {"type": "nats", "url": f"nats://{parts.netloc}", "stream": parts.path[1:]} | options, "the URL"
    )


def describe(source: Nats) -> Described:
    return events.DESCRIBED


def pull(source: Nats, outlet: Outlet) -> None:
    client, position = Client(), dict(outlet.position)
    with asyncio.Runner() as runner:
        try:
            runner.run(asyncio.wait_for(_connect(client, source), TIMEOUT_SECONDS))
            events.deliver(outlet, _read(runner, client, source, outlet, position), position)
        except (errors.Error, ConnectionError, TimeoutError) as error:
            raise UnavailableError(
                f"NATS at {source.url} did not serve {source.stream} ({str(error) or 'no answer'})."
            ) from None
        finally:
            with suppress(Exception):
                runner.run(asyncio.wait_for(client.close(), TIMEOUT_SECONDS))


async def _connect(client: Client, source: Nats) -> None:
    async def keep_quiet(error: Exception) -> None:
        """The call that was waiting fails too."""

    password = secret(source.password_env) if source.password_env else None
    login: Record = {"user": source.user, "password": password} if source.user else {"token": password}
    retries: Record = {"allow_reconnect": False, "max_reconnect_attempts": 1, "reconnect_time_wait": 0}
    await client.connect(source.url, error_cb=keep_quiet, connect_timeout=TIMEOUT_SECONDS, **retries, **login)


async def _ask(client: Client, what: str, body: str = "") -> Any:
    """The answer as the server gives it, since nats-py leaves out the times."""
    return json.loads((await client.request(f"$JS.API.STREAM.{what}", body.encode(), TIMEOUT_SECONDS)).data)


async def _stream(client: Client, source: Nats) -> Any:
    found = await _ask(client, f"INFO.{source.stream}")
    if error := found.get("error"):
        kind = WeirError if error["code"] == 404 else UnavailableError
        raise kind(f"NATS at {source.url} did not serve {source.stream}: {error['description']}.")
    if found["config"]["retention"] != "limits":
        raise WeirError(f"{source.stream} drops events as they are read. Pull a stream whose retention is limits.")
    return found


async def _is_same(client: Client, source: Nats, stream: Record, position: Record) -> bool:
    """A stream that is edited has a new time of creation after a restart, so its last event has the last word."""
    if position["next"] > stream["state"]["last_seq"] + 1:
        return False
    sequence, then = position.get("last", (0, 0))
    if position.get("created", stream["created"]) == stream["created"] or position["next"] == 1:
        return True
    found = await _ask(client, f"MSG.GET.{source.stream}", json.dumps({"seq": sequence}))
    if "message" not in found:
        return bool(stream["state"]["first_seq"] > max(sequence, 1))
    return bool(abs(datetime.fromisoformat(found["message"]["time"]).timestamp() - then) < 1e-3)


def _read(runner: asyncio.Runner, client: Client, source: Nats, outlet: Outlet, position: Record) -> Iterator[bytes]:
    stream, is_first = runner.run(_stream(client, source)), not position
    state = stream["state"]
    position.setdefault("next", max(state["first_seq"], 1))
    if not runner.run(_is_same(client, source, stream, position)):
        raise events.lost(outlet, f"The stream {source.stream} has been made again, or cut back, since it was pulled")
    position["created"] = stream["created"]

    def skip_to(sequence: int) -> None:
        """What lies between is of other subjects, or else has been dropped."""
        if sequence > position["next"]:
            if not is_first and (not source.subject or state["first_seq"] > position["next"]):
                gone = f"sequence {position['next']:,} to {sequence - 1:,} of {source.stream}"
                raise events.lost(outlet, f"Events are lost: NATS dropped some or all of {gone}, unpulled")
            position["next"] = sequence

    if (end := state["last_seq"] + 1) == position["next"]:
        return
    jetstream = client.jetstream(timeout=TIMEOUT_SECONDS)
    config = ConsumerConfig(
        deliver_policy=DeliverPolicy.BY_START_SEQUENCE,
        opt_start_seq=position["next"],
        filter_subject=source.subject,
        ack_policy=AckPolicy.NONE,
        inactive_threshold=10 * TIMEOUT_SECONDS,
        mem_storage=True,
    )
    consumer = runner.run(jetstream.add_consumer(source.stream, config))
    subscription = runner.run(jetstream.pull_subscribe_bind(consumer.name, source.stream))
    at_once = min(FETCH_EVENTS, 1 + FETCH_BYTES * state["messages"] // max(state["bytes"], 1))
    pending, count = consumer.num_pending, 0
    state = runner.run(_stream(client, source))["state"]
    while pending and position["next"] < end:
        messages = runner.run(subscription.fetch(min(pending, at_once), TIMEOUT_SECONDS))
        state = runner.run(_stream(client, source))["state"]
        for message in messages:
            count, pending, numbers = count + 1, message.metadata.num_pending, message.metadata.sequence
            if numbers.consumer != count:
                raise UnavailableError(f"An event of {source.stream} went astray between NATS and weir.")
            skip_to(numbers.stream)
            position.update(next=numbers.stream + 1, last=[numbers.stream, message.metadata.timestamp.timestamp()])
            yield message.data
    skip_to(end)
    runner.run(jetstream.delete_consumer(source.stream, consumer.name))
