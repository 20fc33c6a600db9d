"""The settings for pulling events."""

from typing import Literal

from weir.contracts.pull.source import Source


class Kafka(Source):
    type: Literal["kafka"]


class Nats(Source):
    type: Literal["nats"]


class Webhook(Source):
    type: Literal["webhook"]
