"""The settings for pulling events."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from weir.contracts.pull.source import Source, Variable


def _without_secret(address: str) -> str:
    if "@" in address:
        raise ValueError("it has a user or a password. Take that out, and name a variable that holds the secret")
    return address


def _open_properties(properties: dict[str, str | int | bool]) -> dict[str, str | int | bool]:
    for name in properties:
        if re.search(r"password|passphrase|secret|key\.pem|jaas", name):
            raise ValueError(f"{name} is a secret. Put it in a JSON object in the variable that secrets_env names")
    return properties


Address = Annotated[str, Field(min_length=1), AfterValidator(_without_secret)]


class Stream(Source):
    def mistakes(self, feed: Any) -> Iterator[str]:
        if feed.extract != "events":
            yield f"a {self.type} source brings events, in batches that mean nothing. Set extract: events."
        if feed.format not in (None, "jsonl"):
            yield "weir writes the events that it pulls as JSON Lines. Remove format."
        if feed.nulls is None:
            yield "JSON has real nulls, so text such as N/A is a value. Add: nulls: []"


class Kafka(Stream):
    type: Literal["kafka"]
    servers: Address
    """As HOST:PORT, with commas between them."""
    topic: str = Field(pattern=r"^[\w.-]+$")
    client: Annotated[dict[str, str | int | bool], AfterValidator(_open_properties)] = {}
    """Further properties of librdkafka, such as `security.protocol`."""
    secrets_env: Variable | None = None
    """It holds a JSON object of those that are secret."""


class Nats(Stream):
    type: Literal["nats"]
    url: Address
    stream: str = Field(pattern=r"^[^\s.*>/\\]+$")
    subject: str | None = None
    user: str | None = None
    password_env: Variable | None = None
    """With no user, it holds a token."""


class Webhook(Stream):
    type: Literal["webhook"]
    secret_env: Variable
    host: str = "127.0.0.1"
    port: int = Field(8470, ge=1, le=65535)
    signature_header: str = Field("X-Weir-Signature", pattern=r"^[A-Za-z0-9-]+$")
    per_second: int = Field(100, ge=1)
