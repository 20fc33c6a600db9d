"""Put a contract together from the files, their columns and the options that were given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection
from pydantic import ValidationError

from weir import readers
from weir.contracts import Feed
from weir.errors import WeirError
from weir.names import fold, identifier
from weir.propose import keys, naming, rules, spelling
from weir.propose.columns import Column, study_columns
from weir.propose.file_patterns import families
from weir.propose.macros import Macros
from weir.propose.sources import Source, load, scratch

ALL_TEXT = {"csv", "xml"}
"""The other formats store numbers, which a reader writes with the feed's decimal mark."""
SPARSE = {"json", "jsonl", "xml"}
"""A file in these formats has only the columns that its records mention."""


@dataclass(frozen=True)
class Proposal:
    settings: dict[str, Any]
    columns: list[Column]
    sources: list[Source]
    likely_key: str | None
    notes: list[str]

    @property
    def is_dated(self) -> bool:
        return "{date" in str(self.settings["files"])

    @property
    def extent(self) -> str:
        rows, files = sum(source.records for source in self.sources), len(self.sources)
        return f"{rows:,} row{'s' * (rows != 1)} in {files:,} file{'s' * (files != 1)}"


def propose(files: Mapping[str, Path], given: Mapping[str, Any]) -> Proposal:
    """`given` holds contract settings. Raises WeirError, with every question at once, if more are needed."""
    reading, weir = _reader_settings(given), Macros()
    formats = {reading.format or readers.format_of(file) for file in files.values()}
    settings = {"files": None, **given}
    with scratch() as connection:
        connection.execute(weir.create_value_functions())
        sources = load(connection, files, reading)
        columns = study_columns(connection, weir, sources, given)
        if "decimal" not in given and not formats <= ALL_TEXT:
            marks = _choices(columns, "decimal")
            if [","] in marks.values():
                settings["decimal"] = ","
                load(connection, files, replace(reading, decimal=","))
                columns = study_columns(connection, weir, sources, given)
            elif _are_fractions(connection, [column for column in columns if column.name in marks]):
                settings["decimal"] = "."
        _settle(settings, columns, list(files))

        def value(column: Column) -> str:
            written = settings | column.settings
            text = weir.clean_text(identifier(column.landed_as), column.data_type, written)
            return str(weir.read_value(f"({text})", column.data_type, written))

        rows = sum(source.records - source.malformed for source in sources)
        filled = [column for column in columns if rows and not column.empty_rows]
        likely_key, notes = None, []
        if "key" in given:
            key = _key_columns(given["key"], columns)
            settings["key"] = [column.name for column in key]
            notes = keys.consequences(connection, [value(column) for column in key])
        elif rows > 1:
            named = (c for c in filled if naming.ID.search(c.name) or naming.CODE.search(c.name))
            likely_key = next((c.name for c in named if keys.is_unique_in_each_file(connection, value(c))), None)

    events = [c for c in columns if c.data_type in ("date", "timestamp") and not naming.NO_EVENT.search(c.name)]
    if len(events) == 1 and not events[0].looks_personal:
        settings["event_time"] = events[0].name
    for column in filled:
        if column.name not in settings.get("key", []):
            column.tests.insert(0, rules.presence(column.name in (likely_key, settings.get("event_time"))))
    for column in columns:
        if column.empty_rows and formats & SPARSE:
            column.settings["optional"] = True
    return Proposal(settings, columns, sources, likely_key, notes)


def _reader_settings(given: Mapping[str, Any]) -> readers.Settings:
    try:
        feed = Feed(files=["*"], **given)
    except ValidationError as errors:
        error = errors.errors()[0]
        problem = error["msg"].removeprefix("Value error, ")
        raise WeirError(f"--{error['loc'][0]} is {error['input']!r}: {problem}.") from None
    shared = feed.model_dump(include={"format", "encoding", "separator", "sheet", "records", "message"})
    descriptor = Path(feed.descriptor) if feed.descriptor else None
    return readers.Settings(**shared, decimal=feed.decimal or ".", descriptor=descriptor)


def _choices(columns: list[Column], setting: str) -> dict[str, list[str]]:
    """A column that stays text gives evidence, and raises no question."""
    return {
        column.name: column.choices[setting]
        for column in columns
        if setting in column.choices and (column.data_type != "varchar" or len(column.choices[setting]) == 1)
    }


def _are_fractions(connection: Connection, columns: list[Column]) -> bool:
    """Whether a stored number shows the point to be the decimal mark: it never has a comma."""
    has_comma = " or ".join(f"{identifier(column.landed_as)} like '%,%'" for column in columns)
    return bool(columns) and not connection.execute(f"select 1 from landed where {has_comma} limit 1").fetchall()


def _settle(settings: dict[str, Any], columns: list[Column], names: list[str]) -> None:
    """Set the spelling of the feed and of the columns that differ from it, and then the file patterns."""
    questions = []
    for setting in spelling.QUESTIONS:
        choices = _choices(columns, setting)
        if settled := settings.get(setting) or spelling.proven(choices):
            settings[setting] = settled
        questions.append(spelling.question(setting, choices, settled))
        for column in columns:
            if column.name in choices and settled not in choices[column.name]:
                column.settings[setting] = choices[column.name][0]

    patterns = []
    for family in families(names):
        order = settings.get("date_order")
        if len(family.patterns) > 1 and order not in ("dmy", "mdy"):
            questions.append(f"{family.names[0]}: the name's date has two readings. Add --date-order dmy or mdy")
        patterns.append(family.patterns[-1 if order == "mdy" else 0])
    settings["files"] = patterns if len(patterns) > 1 else patterns[0]
    if any(questions):
        raise WeirError("\n  ".join(["Nothing was written, because weir does not guess.", *filter(None, questions)]))


def _key_columns(given: list[str], columns: list[Column]) -> list[Column]:
    known = {fold(name): column for column in columns for name in (column.name, column.landed_as)}
    names = [name for text in given for name in ([text] if fold(text) in known else text.split(","))]
    for name in names:
        if fold(name) not in known:
            raise WeirError(f"--key {name!r} is not a column. Use one of: {', '.join(c.name for c in columns)}.")
    return list({known[fold(name)].name: known[fold(name)] for name in names}.values())
