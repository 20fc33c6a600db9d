"""The settings for pulling from a database."""

import os
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from weir.contracts.pull.source import Source, Variable

DELETED = "weir_deleted"
"""The column that change data capture adds."""
POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://")


def _own_name(slot: str) -> str:
    """weir drops its slot and makes it again, so it must never be given another program's."""
    if not re.fullmatch(r"weir_[a-z0-9_]{1,58}", slot):
        raise ValueError("give a name that starts with weir_, such as weir_orders, in up to 63 of a-z, 0-9 and _")
    return slot


class Database(Source):
    url_env: Variable
    timeout_seconds: int = Field(3600, ge=1, le=604_800)

    def mistakes(self, feed: Any) -> Iterator[str]:
        if feed.nulls is None:
            yield "a database has real nulls, so text such as N/A is a value. Add: nulls: []"


class Sql(Database):
    type: Literal["sql"]
    table: str | None = None
    query: str | None = None
    cursor: str | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.table) == bool(self.query):
            raise ValueError("give either table or query")
        return self

    def extra(self) -> str:
        return "postgres" if POSTGRES.match(os.environ.get(self.url_env, "")) else "sql"

    def mistakes(self, feed: Any) -> Iterator[str]:
        if self.cursor:
            yield from _mistakes_with_changes("a cursor", feed)
        elif feed.extract != "full":
            yield "without a cursor, each pull is the whole table. Add extract: full, or give pull a cursor."
        yield from super().mistakes(feed)


class Cdc(Database):
    type: Literal["cdc"]
    table: str = Field(min_length=1)
    slot: Annotated[str, AfterValidator(_own_name)]
    """The name of the feed's replication slot, and of its publication."""

    def extra(self) -> str:
        return "postgres"

    def mistakes(self, feed: Any) -> Iterator[str]:
        yield from _mistakes_with_changes("cdc", feed)
        if not re.fullmatch(rf"(?is){DELETED}(\s+or\s.+)?", (feed.deleted_when or "").strip()):
            yield f"cdc marks deletions in a column of its own. Add deleted_when: {DELETED}, and list it as a boolean."
        yield from super().mistakes(feed)


def _mistakes_with_changes(way: str, feed: Any) -> Iterator[str]:
    if feed.extract == "full":
        yield f"{way} brings only the rows that changed. Remove extract: full."
    if not feed.key:
        yield f"{way} brings a row again whenever it changes. Add a key: the table's primary key."
    if feed.latest_by:
        yield f"with {way}, the row that was pulled last is the source's, whatever its stamp. Remove latest_by."
