"""A table at the source, whatever the server, and its rows as files."""

import re
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from weir.contracts import Contract
from weir.contracts.pull.databases import Database
from weir.contracts.strict import Record
from weir.contracts.validation import choices
from weir.errors import WeirError
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import secret
from weir.text.names import fold

BATCH_ROWS = 50_000
BATCH_BYTES = 16 << 20
UNBOUNDED = "decimal"
"""In place of a type, for exact numbers of any size."""


@dataclass(frozen=True)
class Column:
    name: str
    data_type: str | None = None
    """As a contract would have it. None where only the values can tell."""
    is_required: bool = False


class Table(Protocol):
    """A table or a query. Its rows come as text, in one batch or more, and the connection is busy until closed."""

    names: list[str]

    def columns(self) -> list[Column]: ...

    def key(self) -> list[str]: ...

    def rows(self, cursor: str | None = None, since: str | None = None) -> Generator[pa.Table]:
        """With `since`, only those whose cursor is at least that, or null."""

    def stamps(self, key: list[str], cursor: str) -> Generator[pa.Table]:
        """The key and cursor of each row that has a cursor, in its order."""


def url_of(source: Database) -> str:
    """A client that took part of a password for the host would show it in its error."""
    url = secret(source.url_env)
    if re.match(r"[\w+]+://[^/@?]*:[^?]*[/@][^?]*@", url):
        raise WeirError(f"The password in {source.url_env} has a / or an @. Write them as %2F and %40.")
    return url


def described(columns: list[Column], settings: Record) -> Described:
    types = {column.name: column.data_type for column in columns if column.data_type and column.data_type != UNBOUNDED}
    required = [column.name for column in columns if column.is_required]
    unbounded = [column.name for column in columns if column.data_type == UNBOUNDED]
    return Described(settings | {"nulls": []}, types, required, unbounded)


def decimal_type(precision: int | None, scale: int | None) -> str:
    return f"decimal({precision}, {scale or 0})" if precision and 0 <= (scale or 0) <= precision <= 38 else UNBOUNDED


def spellings(contract: Contract, name: str) -> set[str]:
    """All the headers that the contract takes for the same column as this one, folded."""
    known = ({fold(each) for each in (column.name, *column.settings.aliases)} for column in contract.columns)
    return next((headers for headers in known if fold(name) in headers), {fold(name)})


def key_among(names: list[str], contract: Contract) -> list[str]:
    """The contract's key, as the source spells it."""
    found = []
    for column in contract.settings.key:
        if not (same := [name for name in names if fold(name) in spellings(contract, column)]):
            raise WeirError(f"The source has no column for the key '{column}'. {choices(column, names)}")
        found.append(same[0])
    return found


def as_batch(names: list[str], columns: Iterable[Iterable[str | None]]) -> pa.Table:
    arrays = [pa.array(column, pa.string()) for column in columns]
    return pa.table(arrays or [pa.array([], pa.string())] * len(names), names=names)


def write(file: Path, batches: Iterable[pa.Table]) -> None:
    first = next(remaining := iter(batches))
    with pq.ParquetWriter(file, first.schema, use_dictionary=False, write_statistics=False) as writer:
        for batch in chain([first], remaining):
            writer.write_table(batch)
