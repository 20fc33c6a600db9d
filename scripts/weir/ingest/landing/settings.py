"""The settings that a contract gives each file, and how they differ from those that a delivery was read with."""

import codecs
from ast import literal_eval
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from weir.contracts import Contract
from weir.contracts.patterns import match
from weir.contracts.reading import Reading
from weir.ingest import readers
from weir.state.files import checksum
from weir.text.names import fold

USED = {
    "csv": ("encoding", "separator", "widths", "escape", "header", "header_rows", "fill_down", "trailer", "fields"),
    "excel": ("sheet", "header", "header_rows", "fill_down", "trailer", "fields"),
    "json": ("encoding", "records", "parent_columns", "lists", "header"),
    "jsonl": ("encoding", "records", "parent_columns", "lists", "header"),
    "xml": ("encoding", "records", "parent_columns", "lists"),
    "protobuf": ("descriptor", "message"),
}
"""What decides a file's text, besides its format. Column names only help to find its header."""
AS_UNSET = {"escape": "none", "header_rows": 1}
"""These answer a question of `weir add`, and read a file as no setting does."""


@dataclass(frozen=True)
class Reader:
    settings: readers.Settings
    described: str
    """As `raw._deliveries.reader` has it."""
    marks: str
    """The contract's decimal marks, which format 1 wrote into stored numbers."""

    def differences(self, path: str, logged: str) -> tuple[str, ...]:
        """The names of the settings that would now give this file other text."""
        if logged == self.described:
            return ()
        return _differences(logged, self.described, self.marks, readers.format_of(Path(path)))

    def kept(self, logged: str) -> str:
        """The log's entry for text that a person lets stand under these settings."""
        return str(literal_eval(logged) | {"kept_for": literal_eval(self.described) | literal_eval(self.marks)})


class Readers:
    """A feed's readers: one for each entry of `for_files`, and its own."""

    def __init__(self, contract: Contract, project: Path) -> None:
        feed = contract.settings
        # A path column tells parts apart.
        self._whole = feed.files if feed.extract == "full" and set(contract.path_columns) <= {"date"} else []
        self._own = _reader(contract, feed, project)
        self._others = [
            (entry.files, _reader(contract, feed.model_copy(update=entry.model_dump()), project))
            for entry in feed.for_files
        ]

    def of(self, path: str) -> Reader:
        name = path.partition("/")[2]
        reader = next((reader for files, reader in self._others if match(files, name)), self._own)
        if reader.settings.records and (found := match(self._whole, name)) and not found.part:
            return replace(reader, settings=replace(reader.settings, is_whole=True))
        return reader


def _reader(contract: Contract, reading: Reading, project: Path) -> Reader:
    given = reading.model_dump(include=Reading.model_fields.keys() - {"files"})
    control, mark = contract.settings.control, contract.settings.decimal or "."
    given["trailer"] = control.trailer if control else None
    described = {name: value for name, value in sorted(given.items()) if value and value != AS_UNSET.get(name)}
    if reading.descriptor:
        given["descriptor"] = project / reading.descriptor
        described["descriptor"] = checksum(given["descriptor"], or_empty=True)
    if control and control.trailer:
        described["fields"] = control.fields
    others = {
        fold(name): column.settings.decimal
        for column in contract.columns
        if column.settings.decimal not in (None, mark)
        for name in (column.name, *column.settings.aliases)
    }
    given["has_events"] = contract.settings.extract == "events"
    settings = readers.Settings(**given, decimal=readers.STORED, columns=tuple(contract.headers))
    return Reader(settings, str(described), str({"decimal": mark, "column_decimals": others}))


@cache
def _differences(logged: str, described: str, marks: str, by_extension: str | None) -> tuple[str, ...]:
    then, now = literal_eval(logged), literal_eval(described) | literal_eval(marks)

    def effective(settings: dict[str, Any]) -> dict[str, Any]:
        name = settings.get("format") or by_extension or ""
        settings = settings | {"encoding": codecs.lookup(settings["encoding"]).name}
        used = {"format": name} | {setting: settings.get(setting) for setting in USED.get(name, ())}
        if "decimal" in then and name not in readers.ALL_TEXT:
            used["decimal"] = (settings["decimal"], settings.get("column_decimals", {}))
        return used

    was, wanted = effective(then), effective(now)
    if wanted == effective(then.get("kept_for", then)):
        return ()
    if was["format"] != wanted["format"]:
        return ("format",)
    names = {"trailer": "control.trailer", "fields": "control.fields"}
    return tuple(names.get(name, name) for name in wanted if was[name] != wanted[name])
