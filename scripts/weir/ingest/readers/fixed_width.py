"""Text whose fields each have a set number of characters."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from weir.ingest.readers import header, limits
from weir.ingest.readers.base import Batch, Settings

LINE_END = re.compile(r"\r\n?|\n")


def split(widths: list[int], line: str) -> list[str]:
    """The last field runs to the end of the line, so that no text is dropped."""
    return [line[start:end].strip() for start, end in _bounds(widths)]


def find(lines: list[str], widths: list[int], settings: Settings) -> tuple[list[list[str]], header.Header]:
    """The first rows, and the header among them."""
    if settings.header and len(settings.header) != len(widths):
        raise header.other_width(len(widths), settings.header, "`widths:`")
    lines = lines[: header.SEARCHED_ROWS]
    rows = [split(widths, line) for line in lines]
    # A long title fills every field too, but it runs past the last, or the cuts go through its words.
    uncut = [[] if _is_title(widths, line) else row for line, row in zip(lines, rows, strict=True)]
    found = header.find(rows if settings.header or settings.columns else uncut, settings)
    if found and not settings.header and not settings.columns and any(map(header.NUMBER.fullmatch, found.names)):
        found = None
    if not (found := found or header.find(rows, settings)):
        raise header.not_found(settings.columns if any(lines) else (), "`widths:` and `encoding:`")
    return rows, found


def batches(pieces: Iterator[str], widths: list[int], settings: Settings) -> Iterator[Batch]:
    limits.check_columns(len(widths))
    blocks = _lines(pieces)
    top = next(blocks)
    _, found = find(top, widths, settings)
    # Where the header has a gap on both sides of a cut, a value that lies across it is out of place.
    titles = top[found.end - 1] if found.end else ""
    gaps = [cut for cut in accumulate(widths[:-1]) if titles[cut - 1 : cut + 1] == "  "]
    for block in chain([top[found.end :]], blocks):
        lines = pa.array(block, pa.string())
        astray = pa.repeat(False, len(lines))
        for cut in gaps:
            astray = pc.or_(astray, pc.match_substring_regex(pc.utf8_slice_codeunits(lines, cut - 1, cut + 1), r"\S\S"))
        sound = pc.if_else(astray, None, lines)
        fields = (pc.utf8_slice_codeunits(sound, start, end or 2**31) for start, end in _bounds(widths))
        names = found.names + [""] * (len(widths) - len(found.names))
        yield Batch(names, list(map(pc.utf8_trim_whitespace, fields)), pc.if_else(astray, lines, None))


def _bounds(widths: list[int]) -> list[tuple[int, int | None]]:
    starts = [0, *accumulate(widths[:-1])]
    return [*pairwise(starts), (starts[-1], None)]


def _is_title(widths: list[int], line: str) -> bool:
    is_cut = any(re.fullmatch(r"\S\S", line[cut - 1 : cut + 1]) for cut in accumulate(widths[:-1]))
    return is_cut or len(line.rstrip()) > sum(widths)


def _lines(pieces: Iterable[str]) -> Iterator[list[str]]:
    rest = ""
    for piece in pieces:
        *lines, rest = LINE_END.split(rest + piece)
        limits.check_record(len(rest), "A line")
        if lines:
            yield lines
    yield [rest]
