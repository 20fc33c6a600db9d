"""XML: each element at the path in `records` is a record, and its attributes and children are columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NoReturn
from xml.parsers import expat

from weir.ingest.readers import limits, nesting
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.decoding import decoded
from weir.ingest.readers.nesting import Parent
from weir.ingest.readers.records import OWN_TEXT, Record, RepeatedNameError, batched, flatten, refuse_envelope
from weir.ingest.readers.values import json_text

Event = Record | Parent | None
"""A record, the start of a parent, or its end."""

_DECLARATION = re.compile(rb"""<\?xml[^>]*?\sencoding\s*=\s*["']([A-Za-z][\w.-]{0,39})["']""")
_ALIASES = {"windows-31j": "cp932", "x-sjis": "shift_jis", "windows-874": "cp874"}
"""Registered names that Python lacks."""
_SCHEMA_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance"
_ABOUT_SCHEMAS = ("nil", "schemaLocation", "noNamespaceSchemaLocation")


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    collector = _Collector(settings)
    records = _records(collector.parse(_pieces(stream, settings.encoding)))
    first = list(islice(records, 2))
    if settings.survey and collector.path:
        settings.survey.records = collector.path
    if not settings.records and len(first) == 1 and isinstance(first[0], dict):
        refuse_envelope(first[0], settings, prefix=f"{collector.path}.")
    return batched(chain(first, records))


def _pieces(stream: IO[bytes], encoding: str) -> Iterator[bytes | str]:
    """A document declares its own encoding, unless the contract names another than the default."""
    if encoding != Settings.encoding:
        return decoded(stream, encoding)
    declared = _DECLARATION.match(stream.read(256))
    stream.seek(0)
    if not declared or (name := declared[1].decode().lower()) == encoding:
        return iter(partial(stream.read, limits.BATCH_BYTES), b"")
    # A declaration that can be read a byte at a time is not in UTF-16, whatever it says.
    return decoded(stream, encoding if name == "utf-16" else _ALIASES.get(name, name))


def _records(events: Iterator[Event]) -> Iterator[Record]:
    for event in events:
        if event is None:
            return
        if isinstance(event, Parent):
            yield from event.handed_down(_records(events))
        else:
            yield event


@dataclass
class _Element:
    members: dict[str, Any] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)

    def add(self, name: str, value: object) -> None:
        """A name that comes again makes a list."""
        if name not in self.members:
            self.members[name] = value
        elif isinstance(self.members[name], list):
            self.members[name].append(value)
        else:
            self.members[name] = [self.members[name], value]

    def value(self) -> dict[str, Any] | str | None:
        text = "".join(self.text)
        if not self.members:
            return text or None
        return {OWN_TEXT: text, **self.members} if text.strip() else self.members


class _Collector:
    """Builds records from the parser's events, keeping nothing outside one but what its parents hand down."""

    def __init__(self, settings: Settings) -> None:
        self.path, self._settings = settings.records, settings
        self._declared = self.path is not None
        self._follows_parents = bool(settings.parent_columns or settings.survey)
        self._parents: list[Parent] = []
        self._aside: list[str] = []  # The text of an element that is neither in a record nor on the way to one.
        self._schema_prefixes: set[str] = set()
        self._found = False
        self._tags: list[str] = []
        self._open: list[_Element] = []
        self._done: list[Event] = []
        self._last_path = ""
        self._mark = (0, 1)  # The byte and the line of the last start tag that was not within a record.
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._characters
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._refuse_entity

    def parse(self, pieces: Iterator[bytes | str]) -> Iterator[Event]:
        fed = 0
        for piece in chain(pieces, [None]):
            try:
                self._parser.Parse(piece or b"", piece is None)
            except expat.ExpatError as error:
                raise UnreadableError(
                    f"Line {error.lineno}, column {error.offset + 1}: the XML is not well formed: "
                    f"{expat.ErrorString(error.code)}. Ask for it again, or check `encoding:`."
                ) from None
            fed += len(piece.encode() if isinstance(piece, str) else piece or b"")
            limits.check_record(fed - self._mark[0], f"Line {self._mark[1]}")
            yield from self._done
            self._done.clear()
        if self.path and not self._found:
            raise UnreadableError(
                f"No element is at `records: {self.path}`. Set it to the dotted path of the element that "
                f"repeats; the last one in the file is {self._last_path}."
            )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tags.append(tag.rpartition(":")[2])
        limits.check_nesting(len(self._tags))
        values = self._values(attributes) if attributes else []
        if self._open or self._starts_record():
            self._open.append(element := _Element())
            for name, value in values:
                element.add(name, value)
        elif self._follows_parents:
            if len(self._parents) == len(self._tags) - 1 and self._leads_to_records():
                self._parents.append(Parent(self._tags, self._settings))
                self._done.append(self._parents[-1])
            self._aside.clear()
            for name, value in values:
                self._tell_parent(value, name)

    def _values(self, attributes: dict[str, str]) -> list[tuple[str, str]]:
        """The attributes that are data. What XML Schema's own say goes by their namespace, under any prefix."""
        if _SCHEMA_INSTANCE in attributes.values():
            prefixes = (name for name, value in attributes.items() if value == _SCHEMA_INSTANCE)
            self._schema_prefixes.update(name[6:] for name in prefixes if name.startswith("xmlns:"))
        values = []
        for name, value in attributes.items():
            prefix, _, local = name.rpartition(":")
            is_about_schema = prefix in self._schema_prefixes and local in _ABOUT_SCHEMAS
            if not (is_about_schema or name == "xmlns" or prefix in ("xmlns", "xsi")):
                values.append((local, value))
        return values

    def _leads_to_records(self) -> bool:
        ways = (f"{self._last_path}.", ".".join(self._tags[1:]) + ".")
        return len(self._tags) == 1 or (self.path or "").startswith(ways)

    def _tell_parent(self, value: str, *attribute: str) -> None:
        self._parents[-1].add(".".join([*self._tags[len(self._parents) :], *attribute]), value)

    def _starts_record(self) -> bool:
        self._mark = (self._parser.CurrentByteIndex, self._parser.CurrentLineNumber)
        self._last_path = ".".join(self._tags)
        if not self._declared and len(self._tags) == 2:
            if self.path not in (None, self._last_path):
                raise UnreadableError(
                    f"Line {self._mark[1]}: the root holds both {self.path} and {self._last_path}. "
                    "Set `records:` to the dotted path of the element that repeats."
                )
            self.path = self._last_path
        starts = self.path in (self._last_path, ".".join(self._tags[1:]))
        self._found |= starts
        return starts

    def _characters(self, text: str) -> None:
        if self._open:
            self._open[-1].text.append(text)
        elif self._parents and len(self._tags) > len(self._parents):
            self._aside.append(text)

    def _end(self, _: str) -> None:
        here = ".".join(self._tags) if not self._open else ""
        if self._parents and not self._open:
            self._end_outside()
        tag = self._tags.pop()
        if len(self._open) > 1:
            value = self._open.pop().value()
            self._open[-1].add(tag, value)
        elif self._open:
            self._done.append(_record(tag, self._open.pop().value(), self._settings))
        elif here == self._last_path:
            # An empty element on the way to the records is a delivery of none.
            self._found |= (self.path or "").startswith((f"{here}.", f"{here.partition('.')[2]}."))

    def _end_outside(self) -> None:
        if len(self._tags) == len(self._parents):
            self._parents.pop()
            self._done.append(None)
        elif (text := "".join(self._aside)).strip():
            self._tell_parent(text)
        self._aside.clear()

    def _refuse_entity(self, *_: object) -> NoReturn:
        raise UnreadableError(
            f"Line {self._parser.CurrentLineNumber}: the XML has entities of its own, which are never "
            "resolved. Ask for a file with their text written out."
        )


def _record(tag: str, value: dict[str, Any] | str | None, settings: Settings) -> Record:
    members = value if isinstance(value, dict) else {OWN_TEXT: value} if value else {}
    nesting.shape(members, settings)
    try:
        return flatten(
            {tag if name == OWN_TEXT and tag not in members else name: member for name, member in members.items()},
            ".",
        )
    except RepeatedNameError:
        return json_text(members)
