"""Lay out a table, which page.css turns into one card for each row where its columns would not fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

from markupsafe import Markup

from weir.text.terminal import cell

UNBROKEN = 18
"""A text up to this long stays on one line."""
CHARACTER, PADDING = 7.6, 16
"""In pixels."""
FIGURE = re.compile(r"[-<]?\d[\d,.]*%?")


@dataclass(frozen=True)
class Column:
    heading: str
    kind: str
    """The class of its cells."""
    width: float


def columns(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[Column]:
    found = []
    for heading, *values in zip(headings, *rows, strict=True):
        longest = max((len(v.striptags() if isinstance(v, Markup) else cell(v)) for v in values), default=0)
        is_number = any(isinstance(value, Number) or FIGURE.fullmatch(str(value)) for value in values)
        kind = "long" if longest > UNBROKEN else "number" if is_number else "short"
        characters = max(min(longest, UNBROKEN), *map(len, heading.split()), 1)
        found.append(Column(heading, kind, CHARACTER * characters + PADDING))
    return found


def from_text(text: str) -> list[list[str]] | None:
    """The headings and rows of what `terminal.table` laid out. Wide characters would shift its columns."""
    lines = text.split("\n")
    if len(lines) < 3 or not re.fullmatch("-[- ]*", lines[1]) or not text.isascii():
        return None
    spans = [rule.span() for rule in re.finditer("-+", lines.pop(1))]
    return [[line[start:end].strip() for start, end in spans] for line in lines]
