"""Decode the messages of PostgreSQL's pgoutput plugin, in version 1 of its protocol."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from struct import unpack_from
from typing import Any

UNCHANGED: Any = object()
"""In place of a large (TOAST) value that an update left as it was."""

Row = list[str | None]


class SnapshotNeeded(Exception):
    """The changes cannot bring the feed up to date. Its text is the reason."""


@dataclass(slots=True)
class Change:
    old: Row | None
    """For a delete or a new key. It has only the key, unless the table's replica identity is full."""
    new: Row | None
    size: int


@dataclass
class Decoder:
    table: int
    """Its object id."""
    names: list[str]
    messages: int = 0
    reached: int = 0
    """Where the last commit ends in the server's log."""

    def changes(self, messages: Iterable[bytes]) -> Iterator[Change]:
        for message in messages:
            self.messages += 1
            kind = message[:1]
            if kind == b"C":
                (self.reached,) = unpack_from(">Q", message, 10)
            elif kind == b"T" and self.table in unpack_from(f">{(len(message) - 6) // 4}I", message, 6):
                raise SnapshotNeeded("the table was truncated")
            elif kind in b"RIUD" and unpack_from(">I", message, 1) == (self.table,):
                if kind != b"R":
                    yield _change(message)
                elif _names(message) != self.names:
                    raise SnapshotNeeded("the table's columns changed")


def _names(message: bytes) -> list[str]:
    at = message.index(0, message.index(0, 5) + 1) + 4  # Past its schema, name, replica identity and width.
    names = []
    while at < len(message):
        end = message.index(0, at + 1)
        names.append(message[at + 1 : end].decode())
        at = end + 9  # Past the type and its modifier.
    return names


def _change(message: bytes) -> Change:
    rows, at = {}, 5
    while at < len(message):
        is_new = message[at] == ord("N")
        rows[is_new], at = _row(message, at + 1)
    return Change(rows.get(False), rows.get(True), len(message))


def _row(message: bytes, at: int) -> tuple[Row, int]:
    (width,) = unpack_from(">H", message, at)
    row: Row = []
    at += 2
    for _ in range(width):
        if message[at] == ord("t"):
            start = at + 5
            at = start + unpack_from(">I", message, at + 1)[0]
            row.append(message[start:at].decode())
        else:
            row.append(None if message[at] == ord("n") else UNCHANGED)
            at += 1
    return row, at
