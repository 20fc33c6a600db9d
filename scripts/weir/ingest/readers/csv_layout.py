"""Find a delimited file's separator and header."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from statistics import mode

from weir.ingest.readers import header, limits
from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.batches import extent
from weir.ingest.readers.header import Header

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
    top: list[list[str]]
    found: Header
    """The first rows, and the header's place among them."""


def find(text: str, settings: Settings) -> Layout:
    """Try each separator on the top of the file, and take the one that fits best."""
    declared = _SEP_LINE.match(text)
    start = declared.end() if declared else 0
    separators = settings.separator or (declared[1] if declared else SEPARATORS)
    lines = io.StringIO(text, newline="")
    layouts = []
    for separator in separators:
        # Nearly every file opens with its header, and then the rows below need no look.
        lines.seek(start)
        first = _best(lines, separator, settings, searched=2)
        if first and not settings.header and not settings.header_rows and 1 < first.fit[0] == len(first.header):
            return first
        lines.seek(start)
        if layout := _best(lines, separator, settings, header.SEARCHED_ROWS):
            layouts.append(layout)
    if not layouts or not text.strip():
        raise header.not_found(settings.columns if text.strip() else (), "`separator:` and `encoding:`")
    best, *others = sorted(layouts, key=lambda layout: layout.fit, reverse=True)
    if settings.header and not best.fit[2] and any(map(extent, best.top)):
        widths = (mode(map(len, filter(extent, layout.top))) for layout in layouts if any(map(extent, layout.top)))
        raise header.other_width(max(widths), settings.header, "`separator:`")
    if others and others[0].fit == best.fit and len(best.header) > 1 and best.fit[2]:
        raise UnreadableError(
            f"The rows split as well on {best.separator!r} as on {others[0].separator!r}. "
            "Set `separator:` to the right one."
        )
    return best


def _best(lines: io.StringIO, separator: str, settings: Settings, searched: int) -> Layout | None:
    rows, offsets = [], [lines.tell()]
    for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), searched):
        rows.append(row)
        offsets.append(lines.tell())
    found = header.find(rows, settings)
    if found is None:
        return None
    names = found.names
    width = extent(names)
    aligned = [len(row) for row in rows[found.end :] if extent(row) <= width <= len(row)]
    if found.end:
        aligned.insert(0, len(names))
    fit = (header.matches(names, settings.columns), width > 1, len(aligned), width)
    row_width = max(aligned[-1] if aligned else width, 1)
    return Layout(separator, names, row_width, offsets[found.start], offsets[found.end], fit, rows, found)
