"""Delimited text. Arrow parses it a few megabytes at a time; Python sees only the irregular records."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from weir.ingest.readers import csv_layout, fixed_width, limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.batches import extent, from_rows, with_trailer
from weir.ingest.readers.csv_layout import Layout
from weir.ingest.readers.csv_masks import Masks
from weir.ingest.readers.csv_quotes import STAND_IN, Checked, Quoting
from weir.ingest.readers.decoding import advice, count_lines, decoded
from weir.ingest.readers.filling import filled_down


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    pieces = text_of(stream, settings)
    if settings.widths:
        batches = fixed_width.batches(pieces, settings.widths, settings)
        split = partial(fixed_width.split, settings.widths)
    else:
        masks = Masks(settings)
        pieces = masks.hide(pieces)
        top = next(pieces)
        layout = csv_layout.find(top, replace(settings, separator=masks.separator))
        limits.check_columns(max(len(layout.header), layout.row_width))
        batches = (masks.show(_parse(checked, layout)) for checked in _whole_records(top, pieces, layout))
        split = partial(_split, settings.separator or layout.separator)
    return filled_down(with_trailer(batches, settings.trailer, split), settings.fill_down or ())


def text_of(stream: IO[bytes], settings: Settings) -> Iterator[str]:
    """The text, in at least one piece."""
    pieces = decoded(stream, settings.encoding)
    top = next(pieces, "")
    if "\0" in top[:2]:
        raise UnreadableError(f"Line 1: {advice(top[:2].encode(), settings.encoding)}")
    return chain([top], pieces)


def _whole_records(top: str, pieces: Iterator[str], layout: Layout) -> Iterator[Checked]:
    """Cut the text below the header between records."""
    quoting = Quoting(layout.separator, len(layout.header))
    names = top[layout.start : layout.end] + "\n"
    checked = quoting.check(names)
    if checked.strays or checked.end < len(names):
        raise _unclosed(1 + count_lines(top[: layout.start]))
    line = 1 + count_lines(top[: layout.end])
    text = top[layout.end :]
    for piece in chain(pieces, [None]):
        if piece is None:
            text += "\n"
        checked = quoting.check(text[: max(text.rfind("\n"), text.rfind("\r")) + 1])
        yield checked
        if piece is not None or checked.end < len(text):
            line += count_lines(text[: checked.end])
        text = text[checked.end :]
        limits.check_record(len(text), f"Line {line}")
        text += piece or ""
    if text:
        raise _unclosed(line)


def _unclosed(line: int) -> UnreadableError:
    return UnreadableError(
        f"Line {line}: a quote is not closed at the end of its field, so the rows cannot be told apart. "
        'Close it, and write a quote inside a quoted value as "".'
    )


def _parse(checked: Checked, layout: Layout) -> Batch:
    width = len(layout.header)
    columns, ragged = _columns(checked.text, layout.separator, layout.row_width)
    if any(pc.max(pc.binary_length(extra)).as_py() for extra in columns[width:]):
        columns, ragged = _columns(checked.text, layout.separator, width)
    count = len(columns[0])
    columns += [pa.repeat("", count) for _ in range(width - len(columns))]
    regular = Batch(layout.header, columns[:width], pa.nulls(count, pa.string()))
    if not ragged:
        return regular
    strays = iter(checked.strays)
    rows = [next(strays) if text.startswith(STAND_IN) else _fit(text, layout) for text in ragged.values()]
    return _interleave(regular, from_rows(layout.header, rows), list(ragged))


def _columns(text: str, separator: str, width: int) -> tuple[list[pa.Array], dict[int, str]]:
    """The records of this width as columns, and the text of the others by position."""
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    # The leading line end keeps Arrow from refusing an empty piece, or taking its start for a BOM.
    data = b"\n" + text.encode()
    names = [str(index) for index in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns], ragged


def _split(separator: str, record: str) -> list[str]:
    return record.split(separator) if len(separator) > 1 else next(csv.reader([record], delimiter=separator))


def _fit(record: str, layout: Layout) -> list[str] | str:
    """The record's fields if only trailing empty ones set it apart from the header; otherwise its text."""
    fields, width = _split(layout.separator, record), len(layout.header)
    filled = extent(fields)
    if filled > width or (filled and len(fields) < extent(layout.header)):
        return record
    return (fields + [""] * width)[:width]


def _interleave(regular: Batch, others: Batch, positions: list[int]) -> Batch:
    """Put the other records back at their positions among the regular ones."""
    is_other = np.zeros(len(regular.malformed) + len(positions), bool)
    is_other[positions] = True
    order = np.where(is_other, len(regular.malformed) + is_other.cumsum(), (~is_other).cumsum()) - 1
    pairs = zip([regular.malformed, *regular.columns], [others.malformed, *others.columns], strict=True)
    malformed, *columns = (pa.concat_arrays(pair).take(order) for pair in pairs)
    return Batch(regular.header, columns, malformed)
