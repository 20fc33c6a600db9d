"""Lay values out for a terminal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate

SHOWN = 5


def table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Numbers are right-aligned and keep their digits."""
    if not rows:
        return ""
    is_number = [any(hasattr(row[name], "real") for row in rows) for name in rows[0]]
    cells = [[cell(value) for value in row.values()] for row in rows]
    align = ["right" if number else "left" for number in is_number]
    return tabulate(cells, headers=list(rows[0]), disable_numparse=True, colalign=align)


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:SHOWN]) + (f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else "")


def printable(text: str) -> str:
    """A control character in a file's name or a value must not drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def cell(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:,}" if hasattr(value, "real") and not isinstance(value, bool) else printable(str(value))
