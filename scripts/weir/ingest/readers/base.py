"""What every reader takes and gives."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from weir.errors import WeirError
from weir.ingest.readers.survey import Survey

STORED = "\u200b\ufeff"
"""Ends a fraction that a file stores as a number, which has a point under any `decimal`. See clean_text.sql."""


class UnreadableError(WeirError):
    """The file cannot be read whole. Names the place, the cause and the fix; never the file or a value."""


@dataclass(frozen=True)
class Settings:
    """The part of a contract that says how to read a file."""

    format: str | None = None
    """None takes the format from the file's extension."""
    encoding: str = "utf-8"
    separator: str | None = None
    """None finds the separator by the column names."""
    decimal: str = "."
    """The mark written in numbers that the file stores as numbers. `STORED` writes a point, and itself at the end."""
    header: list[str] | None = None
    """The names of the columns, in order, for files that have no header."""
    header_rows: int | None = None
    widths: list[int] | None = None
    """The number of characters in each field, for text that has no separator."""
    escape: str | None = None
    fill_down: list[str] | None = None
    sheet: str | list[str] | None = None
    records: str | None = None
    """The dotted path to the records, in JSON and XML."""
    parent_columns: list[str] | None = None
    """The values of the records' parents that are columns of each record."""
    lists: list[str] | None = None
    """The children that are a list even when there is only one."""
    survey: Survey | None = None
    """Where a reader of JSON or XML notes what those two settings could name."""
    descriptor: Path | None = None
    message: str | None = None
    trailer: str | None = None
    """The first field of a last record that holds control totals."""
    has_events: bool = False
    """No line of JSON Lines may then affect another, or its file."""
    is_whole: bool = False
    """The file stands for a whole table, so it may not be one page of several."""
    columns: tuple[str, ...] = ()
    """Every name that the contract knows. Empty when there is no contract yet."""


@dataclass(frozen=True)
class Batch:
    """Consecutive records as text, in file order. The empty rows of a sheet or of delimited text are not records."""

    header: list[str]
    """Names as delivered, so possibly empty or repeated. A later batch may have more."""
    columns: list[pa.Array]
    """One string array for each name in the header."""
    malformed: pa.Array
    """The whole text of each record that could not be split into the columns; null for the others."""
    trailer: list[str] | None = None
    """The fields after the trailer's marker, on the last batch. A trailer is not a record."""
