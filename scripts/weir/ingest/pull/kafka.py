"""A Kafka topic. weir joins no group and commits nothing: the position has each partition's next offset."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from typing import Any
from urllib.parse import urlsplit

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from weir.contracts.pull.streams import Kafka
from weir.contracts.strict import Record
from weir.contracts.validation import validate
from weir.errors import WeirError
from weir.ingest.pull import events
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, Outlet, UnavailableError, secret

DEFAULTS = {"group.id": "weir", "fetch.wait.max.ms": 50, "log_level": 0}
FIXED = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "allow.auto.create.topics": False,
    "enable.metrics.push": False,
}


def from_url(url: str, options: Record) -> Kafka:
    """kafka://HOST:PORT/TOPIC"""
    parts = urlsplit(url)
    return validate(Kafka, {"type": "kafka", "servers": parts.netloc, "topic": parts.path[1:]} | options, "the URL")


def describe(source: Kafka) -> Described:
    return events.DESCRIBED


def pull(source: Kafka, outlet: Outlet) -> None:
    errors: list[Any] = []
    own = {"bootstrap.servers": source.servers, "error_cb": errors.append}
    with closing(Consumer(DEFAULTS | source.client | _secrets(source) | FIXED | own)) as consumer:
        try:
            position = deepcopy(outlet.position)
            ends = _survey(consumer, source, outlet, position)
            events.deliver(outlet, _read(consumer, source, outlet, position["partitions"], ends), position)
        except KafkaException as error:
            consumer.poll(0)
            causes = [each for each in (error.args[0], *errors) if each.code() != KafkaError._ALL_BROKERS_DOWN]
            name = (causes or error.args)[-1].name().strip("_")
            raise UnavailableError(f"Kafka at {source.servers} did not serve {source.topic} ({name}).") from None


def _secrets(source: Kafka) -> Record:
    try:
        return dict(json.loads(secret(source.secrets_env))) if source.secrets_env else {}
    except (ValueError, TypeError):
        raise WeirError(f'{source.secrets_env} must hold a JSON object, such as {{"sasl.password": "..."}}.') from None


def _survey(consumer: Consumer, source: Kafka, outlet: Outlet, position: Record) -> dict[int, int]:
    """Give the offset at which each partition with news now ends. New partitions are added to the position."""
    metadata, is_first = consumer.list_topics(source.topic, TIMEOUT_SECONDS), not position
    topic = metadata.topics[source.topic]
    if topic.error and topic.error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
        raise WeirError(f"Kafka at {source.servers} has no topic {source.topic}. Create it, or correct the name.")
    if topic.error:
        raise KafkaException(topic.error)
    places = position.setdefault("partitions", {})
    is_same = position.setdefault("cluster", metadata.cluster_id) == metadata.cluster_id
    if not (is_same and set(map(int, places)) <= topic.partitions.keys()):
        raise _replaced(source, outlet)
    ends = {}
    for number in topic.partitions:
        first, end = consumer.get_watermark_offsets(TopicPartition(source.topic, number), TIMEOUT_SECONDS)
        place = places.setdefault(str(number), {"next": first if is_first else 0})
        if place["next"] < first:
            gone = f"offsets {place['next']:,} to {first - 1:,} of partition {number} of {source.topic}"
            raise events.lost(outlet, f"Events are lost: Kafka dropped {gone} before they were pulled")
        if place["next"] > end:
            raise _replaced(source, outlet)
        if place["next"] < end:
            ends[number] = end
            place["from"] = max(first, place.get("last", [place["next"]])[0])
    return ends


def _read(consumer: Consumer, source: Kafka, outlet: Outlet, places: Record, ends: dict[int, int]) -> Iterator[bytes]:
    """Each partition is read from its last event, whose time shows that it is still the same log."""
    consumer.assign([TopicPartition(source.topic, number, places[str(number)].pop("from")) for number in ends])
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while ends:
        message: Any = consumer.poll(1)
        if message is not None and (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
        if message is None or (number := message.partition()) not in ends:
            if time.monotonic() > deadline:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            continue
        place, offset = places[str(number)], message.offset()
        if message.error():
            place["next"] = max(place["next"], min(offset, ends[number]))
        elif offset >= place["next"]:
            place.update(next=offset + 1, last=[offset, message.timestamp()[1]])
            value = message.value()
            yield b"(a tombstone) " + (message.key() or b"") if value is None else value
        elif place["last"] != [offset, message.timestamp()[1]]:
            raise _replaced(source, outlet)
        if message.error() or place["next"] >= ends[number]:
            consumer.pause([TopicPartition(source.topic, number)])
            del ends[number]
        deadline = time.monotonic() + TIMEOUT_SECONDS


def _replaced(source: Kafka, outlet: Outlet) -> WeirError:
    what = (
        f"The topic {source.topic} is not as it was last pulled: it was made again, cut back, or is another cluster's"
    )
    return events.lost(outlet, what)
