"""Find the header among the first rows of a table that may have titles above it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import multimode

from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.batches import extent
from weir.text.names import fold

SEARCHED_ROWS = 100

NUMBER = re.compile(r"\W*\d[\d\W]*")
"""A date or a time fits too."""
YEAR = re.compile(r"\s*(19|20)\d\d\s*")
_COMMENT = re.compile(r"\s*(#|//|/\*|--|[%;*!]\s)")
_LABEL = re.compile(r"[^:]+:(\s.*)?")

Rows = Sequence[Sequence[str]]
Spans = dict[tuple[int, int], int]
"""The last column of each cell that is merged across, by its row and its first column."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int
    end: int
    """The indexes of its first row and of the row below it. They are equal if the file has none."""


def matches(row: Sequence[str], columns: Sequence[str]) -> int:
    """How many of the contract's names the row holds."""
    return len({fold(cell) for cell in row} & {fold(name) for name in columns})


def find(rows: Rows, settings: Settings, spans: Spans | None = None) -> Header | None:
    """The first with the most known names, or with no names to go by, the likeliest."""
    if settings.header:
        return _given(rows, settings.header)
    height, spans = settings.header_rows or 1, spans or {}
    if settings.columns:
        known = {fold(name) for name in settings.columns}
        names = (_joined(rows, index, height, spans) for index in range(len(rows)))
        scores = [(len(known.intersection(map(fold, row))), not _is_comment(row)) for row in names]
        start = scores.index(max(scores)) if any(count for count, _ in scores) else None
    elif height == 1 or (start := stacked(rows, height)) is None:
        start = _likeliest(rows)
    if start is None:
        return None
    return Header(_joined(rows, start, height, spans), start, min(start + height, len(rows)))


def not_found(columns: Sequence[str], settings_to_check: str) -> UnreadableError:
    if not columns:
        return UnreadableError("The file is empty: it has no header row. Ask for it again.")
    return UnreadableError(
        f"None of the first {SEARCHED_ROWS} rows is a header: expected the names {', '.join(columns)}. "
        f"Check {settings_to_check}, or name the columns in `header:` if the file has none."
    )


def other_width(found: int, names: Sequence[str], settings_to_check: str) -> UnreadableError:
    return UnreadableError(
        f"The rows have {found} field{'s' * (found != 1)}, and `header:` names {len(names)}. "
        f"Give one name for each, in order, or check {settings_to_check}."
    )


def stacked(rows: Rows, height: int) -> int | None:
    """Where this many rows, above the first figures, name every column once, as none of them does alone."""
    for start in range(len(rows) - height):
        top, *_, bottom = stack = rows[start : start + height]
        names = _joined(rows, start, height, {})
        used = [index for index, name in enumerate(names) if name]
        if (
            sum(map(bool, map(str.strip, top))) > 1
            and not _is_preamble(top)
            and all(map(extent, stack))
            and not any(NUMBER.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in bottom)
            and _names_all(names, used)
            and not any(_names_all(row, used) for row in stack)
            and any(map(_has_figures, rows[start + height : start + height + 3]))
        ):
            return start
        if _has_figures(bottom) and _has_figures(top) and len(used) > 2 and start > (_likeliest(rows) or 0):
            break
    return None


def _names_all(row: Sequence[str], used: list[int]) -> bool:
    return len({fold(row[index]) for index in used if index < len(row)} - {""}) == len(used)


def _given(rows: Rows, names: list[str]) -> Header:
    """A file that opens with these names after all is read by them, in its own order."""
    for index, row in enumerate(rows):
        if extent(row):
            if sorted(filter(None, map(fold, row))) == sorted(map(fold, names)):
                return Header(list(row), index, index + 1)
            break
    return Header(names, 0, 0)


def _joined(rows: Rows, start: int, height: int, spans: Spans) -> list[str]:
    """A group's name also heads the columns to its right: as far as it is merged, or else up to the next name."""
    if height == 1:
        return list(rows[start])
    stack = rows[start : start + height]
    width = max(map(extent, stack))
    cells = [[cell.strip() for cell in row[:width]] + [""] * (width - len(row)) for row in stack]
    parts: list[list[str]] = [[] for _ in range(width)]
    for level, row in enumerate(cells):
        is_merged = any((start + level, column) in spans for column in range(width))
        group, last = "", -1
        for column, cell in enumerate(row):
            is_named_below = any(lower[column] for lower in cells[level + 1 :])
            if cell:
                group = cell
                last = spans.get((start + level, column), column) if is_merged or not is_named_below else width
            elif not is_named_below or any(upper[column] for upper in cells[:level]):
                last = -1
            if column <= last and group not in parts[column]:
                parts[column].append(group)
    return [" ".join(names) for names in parts]


def _likeliest(rows: Rows) -> int | None:
    """Titles are narrower than the table, and a header seldom holds numbers."""
    widths = {index: width for index, row in enumerate(rows) if (width := extent(row))}
    if not widths:
        return None
    usual = max(multimode([width for index, width in widths.items() if not _is_comment(rows[index])] or [1]))
    wide = [index for index, width in widths.items() if width >= usual]
    below = _below_preamble(rows, wide)
    first = wide[0] if below is None else below
    if _names_groups(rows[first:]):
        return first + 1
    if below is not None:
        return below
    numbers = [bool(NUMBER.fullmatch(cell)) for cell in rows[wide[0]]]
    if not any(numbers):
        return wide[0]
    # The first wide row may be data, below a header that leaves its last columns unnamed.
    return next(index for index, width in widths.items() if all(numbers) or 2 * width > usual)


def _names_groups(rows: Rows) -> bool:
    """Whether the first row only groups the columns, which the second names."""
    if len(rows) < 3 or _has_figures(rows[1]) or _has_figures([cell for cell in rows[0] if not YEAR.fullmatch(cell)]):
        return False
    names = list(map(fold, rows[1][: extent(rows[1])]))
    groups = list(map(fold, rows[0][: len(names)]))
    if not names or not all(names[1:]) or len(set(names)) < len(names) or extent(rows[0]) > len(names):
        return False
    spread = sum(
        bool(name) and group in ("", before) for name, group, before in zip(names, groups, ["", *groups], strict=False)
    )
    return spread > 0 and any(map(_has_figures, rows[2:4]))


def _below_preamble(rows: Rows, wide: list[int]) -> int | None:
    """The header, if comments or a block of titles that are as wide as the table stand above it."""
    first = next((index for index in wide if not _is_preamble(rows[index])), wide[0])
    if _has_figures(rows[first]) and first != wide[0] and _is_comment(rows[first - 1]):
        # Some programs write the header as the last comment.
        return first - 1 if first - 1 in wide and not _has_figures(rows[first - 1]) else first
    for index in wide[1:10]:
        row, below = rows[index], rows[index + 1 : index + 2]
        is_names = not _has_figures(row) and all(map(str.strip, row[1 : extent(row)]))
        if index == first and is_names and (any(map(_has_figures, rows[index:])) or _is_prose(rows[wide[0]])):
            return index
        # Rows that have figures in the same columns as those below are records, and no titles.
        is_apart = is_names and not extent(rows[index - 1]) and any(map(_has_figures, below))
        if is_apart and not any(_figures(rows[above]) == _figures(below[0]) for above in wide if first < above < index):
            return index if _has_figures(rows[first]) or matches(row, rows[first]) < 2 else None
    return None


def _figures(row: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if NUMBER.fullmatch(cell)]


def _has_figures(row: Sequence[str]) -> bool:
    return any(map(NUMBER.fullmatch, row))


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row and _COMMENT.match(row[0]))


def _is_preamble(row: Sequence[str]) -> bool:
    """A comment, or a line such as `Account: 12`. A header may end all its names with a colon."""
    return _is_comment(row) or bool(row and _LABEL.fullmatch(row[0]) and not row[extent(row) - 1].endswith(":"))


def _is_prose(row: Sequence[str]) -> bool:
    """Unlike `#`, `#name` and `# of items`, which can head a column."""
    return bool(re.match(r"\W+\s(?!of\b)\w", row[0]))
