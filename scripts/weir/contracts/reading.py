"""The settings that say how files are read as text. docs/formats.md describes them."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_serializer

from weir.contracts.patterns import compile_pattern
from weir.contracts.strict import Names, Record, Strict, one_or_many

Format = Literal["csv", "json", "jsonl", "parquet", "orc", "avro", "xml", "protobuf", "excel"]


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError("not an encoding; use a name such as utf-8, cp1252 or utf-16") from None
    return name


def _sound_pattern(pattern: str) -> str:
    compile_pattern(pattern)
    return pattern


class Reading(Strict):
    """Which files are meant, and how they are read as text."""

    files: Annotated[list[Annotated[str, AfterValidator(_sound_pattern)]], one_or_many]
    format: Format | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    separator: str | None = Field(None, min_length=1)
    widths: list[Annotated[int, Field(ge=1, le=1_000_000)]] | None = Field(None, min_length=1)
    escape: Literal["backslash", "none"] | None = None
    header: list[str] | None = None
    header_rows: int | None = Field(None, ge=1, le=10)
    fill_down: Names | None = None
    sheet: list[str] | str | None = None
    records: str | None = None
    parent_columns: list[str] | None = None
    lists: list[str] | None = None
    descriptor: str | None = None
    message: str | None = None


class ForFiles(Reading):
    """What it leaves out is as for the feed, so a default that it spells out is kept."""

    @model_serializer
    def _given(self) -> Record:
        return {name: value for name, value in self if name in self.model_fields_set}
