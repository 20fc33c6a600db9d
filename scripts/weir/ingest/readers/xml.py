"""XML: each element at the path in `records` is a record, and its attributes and children are columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NoReturn
from xml.parsers import expat

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.decoding import decoded
from weir.ingest.readers.records import OWN_TEXT, Record, RepeatedNameError, batched, flatten, refuse_envelope
from weir.ingest.readers.values import json_text


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    collector = _Collector(settings.records)
    records = collector.parse(_pieces(stream, settings.encoding))
    first = list(islice(records, 2))
    if not settings.records and len(first) == 1 and isinstance(first[0], dict):
        refuse_envelope(first[0], settings.columns, prefix=f"{collector.path}.")
    return batched(chain(first, records))


def _pieces(stream: IO[bytes], encoding: str) -> Iterator[bytes | str]:
    """A document declares its own encoding, unless the contract names another than the default."""
    if encoding == Settings.encoding:
        return iter(partial(stream.read, limits.BATCH_BYTES), b"")
    return decoded(stream, encoding)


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
    """Builds records from the parser's events, keeping nothing that lies outside one."""

    def __init__(self, path: str | None) -> None:
        self.path = path
        self._declared = path is not None
        self._found = False
        self._tags: list[str] = []
        self._open: list[_Element] = []
        self._done: list[Record] = []
        self._last_path = ""
        self._mark = (0, 1)  # The byte and the line of the last start tag that was not within a record.
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._characters
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._refuse_entity

    def parse(self, pieces: Iterator[bytes | str]) -> Iterator[Record]:
        fed = 0
        for piece in chain(pieces, [None]):
            try:
                self._parser.Parse(piece or b"", piece is None)
            except expat.ExpatError as error:
                raise UnreadableError(
                    f"Line {error.lineno}, column {error.offset + 1}: the XML is not well formed: "
                    f"{expat.ErrorString(error.code)}. Ask for it again, or check `encoding:`."
                ) from None
            fed += len(piece or b"")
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
        if self._open or self._starts_record():
            self._open.append(element := _Element())
            for name, value in attributes.items():
                if name.partition(":")[0] not in ("xmlns", "xsi"):
                    element.add(name.rpartition(":")[2], value)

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

    def _end(self, _: str) -> None:
        here = ".".join(self._tags) if not self._open else ""
        tag = self._tags.pop()
        if len(self._open) > 1:
            value = self._open.pop().value()
            self._open[-1].add(tag, value)
        elif self._open:
            self._done.append(_record(tag, self._open.pop().value()))
        elif here == self._last_path:
            # An empty element where the records belong is a delivery of none.
            self._found |= (self.path or "").rpartition(".")[0] in (here, here.partition(".")[2])

    def _refuse_entity(self, *_: object) -> NoReturn:
        raise UnreadableError(
            f"Line {self._parser.CurrentLineNumber}: the XML has entities of its own, which are never "
            "resolved. Ask for a file with their text written out."
        )


def _record(tag: str, value: dict[str, Any] | str | None) -> Record:
    members = value if isinstance(value, dict) else {OWN_TEXT: value} if value else {}
    try:
        return flatten(
            {tag if name == OWN_TEXT and tag not in members else name: member for name, member in members.items()},
            ".",
        )
    except RepeatedNameError:
        return json_text(members)
