"""Find a delimited file's separator and header."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice

from weir.ingest.readers import header, limits
from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.batches import extent

SEPARATORS = ",;\t|"

_SEP_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t|]*(?:\r\n?|\n)', re.IGNORECASE)

csv.field_size_limit(2 * limits.RECORD_LENGTH)


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    row_width: int
    """The fields to expect in a row. Some writers end only the rows, or only the header, with a separator."""
    start: int
    end: int
    """Where the header starts and ends in the text."""
    fit: tuple[int, bool, int, int]
    """Greater is better: known names, more than one column, rows as wide as the header, columns."""


def find(text: str, settings: Settings) -> Layout:
    """Try each separator on the top of the file, and take the one that fits best."""
    declared = _SEP_LINE.match(text)
    start = declared.end() if declared else 0
    separators = settings.separator or (declared[1] if declared else SEPARATORS)
    if settings.separator and (len(separators) != 1 or not separators.isascii() or separators in '"\r\n'):
        raise UnreadableError('`separator:` must be one ASCII character, such as ";" or "\\t".')
    lines = io.StringIO(text, newline="")
    layouts = []
    for separator in separators:
        # Nearly every file opens with its header, and then the rows below need no look.
        lines.seek(start)
        first = _best(lines, separator, settings.columns, searched=2)
        if first and 1 < first.fit[0] == len(first.header):
            return first
        lines.seek(start)
        if layout := _best(lines, separator, settings.columns, header.SEARCHED_ROWS):
            layouts.append(layout)
    if not layouts:
        raise header.not_found(settings.columns if text.strip() else (), "`separator:` and `encoding:`")
    best, *others = sorted(layouts, key=lambda layout: layout.fit, reverse=True)
    if others and others[0].fit == best.fit and len(best.header) > 1:
        raise UnreadableError(
            f"The rows split as well on {best.separator!r} as on {others[0].separator!r}. "
            "Set `separator:` to the right one."
        )
    return best


def _best(lines: io.StringIO, separator: str, columns: tuple[str, ...], searched: int) -> Layout | None:
    rows, offsets = [], [lines.tell()]
    for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), searched):
        rows.append(row)
        offsets.append(lines.tell())
    index = header.find(rows, columns)
    if index is None:
        return None
    names = rows[index]
    width = extent(names)
    aligned = [len(row) for row in rows[index:] if extent(row) <= width <= len(row)]
    fit = (header.matches(names, columns), width > 1, len(aligned), width)
    return Layout(separator, names, max(aligned[-1], 1), offsets[index], offsets[index + 1], fit)
