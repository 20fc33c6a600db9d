"""The settings for pulling from an API or a store of files."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from weir.contracts.pull.source import Source, Variable

PLACEHOLDER = re.compile(r"(?<==)\{(page|offset|next|cursor|token)\}(?=&|$)")
"""In an API's address, the whole value of a parameter."""
SECRET_PARAMETER = re.compile(
    r"(?i)[?&](?:(?:x|api|app|access|auth|client|private|subscription)[_-]*)*(?:key|token|secret|password|appid|sig)="
    r"([^{&][^&]*)"
)


def _address(example: str, *schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in schemes or not re.fullmatch(r"(.*@)?([^:]+|\[.+\])(:[0-9]+)?", parts.netloc):
            raise ValueError(f"write it like {example}")
        if parts.password is not None or (parts.username and parts.scheme != "sftp"):
            raise ValueError("take the credentials out of it, and keep them in the environment")
        if SECRET_PARAMETER.search(url):
            raise ValueError("write {token} in place of the secret, and name its variable in token_env")
        return url

    return AfterValidator(check)


class Rest(Source):
    type: Literal["rest"]
    url: Annotated[str, _address("https://example.com/orders", "https", "http")]
    token_env: Variable | None = None
    auth: str = Field("bearer", pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")
    """How the token is sent: `bearer`, `basic`, or else in the header of this name."""
    records: str | None = None
    next: str | None = None
    cursor: str | None = None

    @property
    def placeholders(self) -> set[str]:
        return set(PLACEHOLDER.findall(self.url))

    def mistakes(self, feed: Any) -> Iterator[str]:
        if "{" in PLACEHOLDER.sub("", self.url):
            yield "pull.url may have {page}, {offset}, {next}, {cursor} and {token}, each as a parameter's whole value."
        if len(self.placeholders & {"page", "offset", "next"}) > 1:
            yield "pull.url has two ways of paging. Keep one of {page}, {offset} and {next}."
        if "next" in self.placeholders and self.next in (None, "none"):
            yield "pull.url has {next}. Say where an answer has its value, as in next: meta.next_cursor"
        if ("token" in self.placeholders or self.auth != "bearer") and not self.token_env:
            yield "name the variable that holds the API's token in pull.token_env."
        if bool(self.cursor) != ("cursor" in self.placeholders):
            yield "pull.cursor (a field, such as updated_at) and {cursor} in pull.url (?since={cursor}) go together."
        if self.cursor and feed.extract == "full":
            yield "a pull by cursor brings only what has changed. Remove extract: full."
        if self.cursor and not feed.key:
            yield "a pull by cursor brings some rows again. Add a key."
        if feed.extract != "full" and not feed.key:
            yield "each pull brings every row again. Add extract: full, or a key."
        if feed.nulls is None:
            yield "JSON has real nulls, so text such as N/A is a value. Add: nulls: []"


class S3(Source):
    type: Literal["s3"]
    brings_files = True
    url: Annotated[str, _address("s3://bucket/folder", "s3")]
    endpoint: Annotated[str, _address("https://storage.example.com", "https", "http")] | None = None
    profile: str | None = None


class Sftp(Source):
    type: Literal["sftp"]
    brings_files = True
    url: Annotated[str, _address("sftp://user@example.com/folder", "sftp")]
    password_env: Variable | None = None
    """With `key_file`, its passphrase."""
    key_file: str | None = None
    known_hosts: str = "~/.ssh/known_hosts"
