"""Lay out headings, sentences and tables, for a terminal or as Markdown. Any text in them stays text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from weir.text import terminal


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 3


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Any]]) -> "Grid":
        return cls(list(records[0]), [list(record.values()) for record in records])

    @property
    def is_number(self) -> list[bool]:
        return [any(hasattr(cell, "real") for cell in column) for column in zip(*self.rows, strict=True)]


@dataclass(frozen=True)
class Verbatim:
    text: str


Block = str | Heading | Bullets | Grid | Verbatim


def as_text(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{_line(text)}\n{('=' if level < 3 else '-') * len(_line(text))}"
        case Bullets(lines):
            return "\n".join(f"- {_line(line)}" for line in lines)
        case Grid(header, rows):
            align = ["right" if is_number else "left" for is_number in block.is_number]
            cells = [[_line(cell) for cell in row] for row in rows]
            return textwrap.indent(tabulate(cells, [*map(_line, header)], disable_numparse=True, colalign=align), "  ")
        case Verbatim(text):
            return textwrap.indent(terminal.printable(text), "  ")
    return _line(block)


def as_markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Bullets(lines):
            return "\n".join(f"- {_paragraph(line)}" for line in lines)
        case Grid(header, rows):
            rule = ["--:" if is_number else "---" for is_number in block.is_number]
            cells = [[*map(_escaped, header)], rule, *([*map(_escaped, row)] for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Verbatim(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}text\n{terminal.printable(text)}\n{fence}"
    return _paragraph(block)


def _line(value: Any) -> str:
    return terminal.cell(value).replace("\n", "\\n")


def _escaped(value: Any) -> str:
    """A backslash does not stop a mention or a bare link. A character of no width does."""
    text = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _line(value))
    return re.sub(r"(?i)@|#(?=\d)|:(?=//)|www(?=\.)", r"\g<0>&#8203;", text)


def _paragraph(text: str) -> str:
    """Its start must not read as a list or a rule."""
    return re.sub(r"^(\d+(?=[.)])|(?=[-+=]))", r"\1\\", _escaped(text.lstrip()))
