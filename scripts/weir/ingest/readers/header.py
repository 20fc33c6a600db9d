"""Find the header among the first rows of a table that may have titles above it."""

import re
from collections.abc import Sequence
from statistics import multimode

from weir.ingest.readers.base import UnreadableError
from weir.ingest.readers.batches import extent
from weir.text.names import fold

SEARCHED_ROWS = 100

_NUMBER = re.compile(r"\W*\d[\d\W]*")


def matches(row: Sequence[str], columns: Sequence[str]) -> int:
    """How many of the contract's names the row holds."""
    return len({fold(cell) for cell in row} & {fold(name) for name in columns})


def find(rows: Sequence[Sequence[str]], columns: Sequence[str]) -> int | None:
    """The index of the first row with the most known names, or with no names to go by, the likeliest."""
    if not columns:
        return _likeliest(rows)
    known = {fold(name) for name in columns}
    scores = [len(known.intersection(map(fold, row))) for row in rows]
    return scores.index(max(scores)) if any(scores) else None


def not_found(columns: Sequence[str], settings_to_check: str) -> UnreadableError:
    if not columns:
        return UnreadableError("The file is empty: it has no header row. Ask for it again.")
    return UnreadableError(
        f"None of the first {SEARCHED_ROWS} rows is a header: expected the names {', '.join(columns)}. "
        f"Add the header row, or check {settings_to_check}."
    )


def _likeliest(rows: Sequence[Sequence[str]]) -> int | None:
    """Titles are narrower than the table, and a header seldom holds numbers."""
    widths = {index: width for index, row in enumerate(rows) if (width := extent(row))}
    if not widths:
        return None
    usual = max(multimode(widths.values()))
    wide = [index for index, width in widths.items() if width >= usual]
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in rows[wide[0]]]
    if not any(numbers):
        return wide[0]
    # The first wide row may be data, below a header that leaves its last columns unnamed.
    return next(index for index, width in widths.items() if all(numbers) or 2 * width > usual)
