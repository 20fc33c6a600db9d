"""Workbooks: the table on one sheet or on several, below any titles."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO
from zipfile import ZipFile, is_zipfile

import pyarrow as pa

from weir.ingest.readers import excel_merges, header, limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.batches import extent, from_rows, with_trailer
from weir.ingest.readers.excel_calamine import OtherWorkbook
from weir.ingest.readers.excel_cells import Workbook
from weir.ingest.readers.excel_merges import Merge
from weir.ingest.readers.filling import filled_down
from weir.text.names import fold

SHEET_COLUMN = "sheet"

_XLS = bytes.fromhex("d0cf11e0a1b11ae1")


@dataclass(frozen=True)
class Table:
    sheet: str
    top: list[list[str]]
    """The sheet's first rows."""
    header: header.Header
    merges: list[Merge]
    """The cells below the header that are merged downwards."""


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    workbook = open_workbook(stream)
    tables = find_tables(workbook, settings)
    for sheet in unnamed_rivals(workbook, settings, tables[0]):
        raise UnreadableError(
            f"The sheet {sheet!r} seems to continue the table, and would not be read. "
            f"List it in `sheet:` too, by name or with a *, or leave it out: list '!{sheet}'."
        )
    if settings.trailer and len(tables) > 1:
        raise UnreadableError("A trailer holds the totals of one sheet, and `sheet:` takes several. Remove either.")
    for table in tables:
        for batch in _records(workbook, table, settings):
            if takes_several(settings):
                name = pa.array([None if text else table.sheet for text in batch.malformed.to_pylist()], pa.string())
                batch = replace(batch, header=[*batch.header, SHEET_COLUMN], columns=[*batch.columns, name])
            yield batch


def open_workbook(stream: IO[bytes]) -> Workbook | OtherWorkbook:
    """By its content, since many programs give any workbook the extension .xls."""
    is_xls = stream.read(len(_XLS)) == _XLS
    size = stream.seek(0, os.SEEK_END)
    if is_xls:
        return OtherWorkbook(stream, size)
    if not is_zipfile(stream):
        raise UnreadableError(
            "The file is not an .xlsx, .xls or .ods workbook: it is cut short, or is in another format, such as "
            "text or a web page. Save it as .xlsx, or set `format:` to what it is."
        )
    with ZipFile(stream) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()), size)
        is_ods = "content.xml" in archive.namelist()
        return OtherWorkbook(stream, size, archive) if is_ods else Workbook(stream, archive)


def takes_several(settings: Settings) -> bool:
    named = [entry for entry in _entries(settings) if not entry.startswith("!")]
    return len(named) > 1 or "*" in "".join(named)


def _entries(settings: Settings) -> list[str]:
    return [settings.sheet] if isinstance(settings.sheet, str) else settings.sheet or []


def chosen_sheets(workbook: Workbook | OtherWorkbook, settings: Settings) -> list[str]:
    """A sheet's name cannot hold a `*`. A hidden sheet is taken only by its whole name."""
    if not settings.sheet:
        return workbook.visible
    taken, left_out = set(), _left_out(workbook, settings)
    for entry in _entries(settings):
        if entry in workbook.sheets:
            taken.add(entry)
        elif fitting := _fitting(entry, workbook.visible):
            taken.update(set(fitting) - left_out)
        elif not entry.startswith("!"):
            raise UnreadableError(
                f"The workbook has no sheet {entry!r}. Set `sheet:` to one of {', '.join(workbook.sheets)}."
            )
    return [sheet for sheet in workbook.sheets if sheet in taken]


def _left_out(workbook: Workbook | OtherWorkbook, settings: Settings) -> set[str]:
    patterns = [entry[1:] for entry in _entries(settings) if entry.startswith("!")]
    return {sheet for pattern in patterns for sheet in _fitting(pattern, workbook.sheets)}


def unnamed_rivals(workbook: Workbook | OtherWorkbook, settings: Settings, table: Table) -> list[str]:
    """The visible sheets that have the table's header, and that `sheet` neither takes nor leaves out."""
    settled = {*chosen_sheets(workbook, settings), *_left_out(workbook, settings)}
    names = [name for name in table.header.names if name]
    by_names = replace(settings, header=None, columns=tuple(names))
    rivals = []
    for sheet in workbook.visible:
        is_sequel = is_named_after(sheet, table.sheet)
        if sheet not in settled and (is_sequel or takes_several(settings) or isinstance(settings.sheet, list)):
            top = list(islice(workbook.rows(sheet), header.SEARCHED_ROWS))
            found = header.find(top, by_names)
            has_header = found and header.matches(found.names, names) == header.matches(names, names)
            if has_header or (is_sequel and not table.header.end and any(map(extent, top))):
                rivals.append(sheet)
    return rivals


def is_named_after(sheet: str, other: str) -> bool:
    """As `Data (2)` is after `Data`, and `Page 2` after `Page 1`."""
    return sheet.lower().startswith(re.sub(r"(?<=[^\W\d])[\W\d_]+$", "", other.lower()))


def _fitting(pattern: str, sheets: list[str]) -> list[str]:
    expression = ".*".join(map(re.escape, pattern.split("*")))
    return [sheet for sheet in sheets if re.fullmatch(expression, sheet, re.IGNORECASE)]


def find_tables(workbook: Workbook | OtherWorkbook, settings: Settings) -> list[Table]:
    tops = {
        sheet: list(islice(workbook.rows(sheet), header.SEARCHED_ROWS)) for sheet in chosen_sheets(workbook, settings)
    }
    found = {sheet: header.find(top, settings) for sheet, top in tops.items() if any(map(extent, top))}
    known = {sheet: header.matches(one.names, settings.columns) for sheet, one in found.items() if one}
    if not known:
        raise header.not_found(settings.columns, "`sheet:`")
    # A sheet of notes may mention a column; one with most of the header is a rival.
    best = max(known.values())
    rivals = [sheet for sheet, count in known.items() if count == best or 2 * count > best]
    if len(rivals) > 1 and not takes_several(settings):
        raise UnreadableError(
            f"Several sheets could hold the table. Set `sheet:` to one of {', '.join(rivals)}, "
            "or take them all, each row with its sheet's name: `sheet: '*'`."
        )
    for sheet in tops if takes_several(settings) else ():
        if sheet not in rivals and (sheet in found or any(map(extent, workbook.rows(sheet)))):
            raise UnreadableError(
                f"The sheet {sheet!r} lacks the header. Add it, or leave the sheet out: list '!{sheet}' in `sheet:`."
            )
    return [_table(sheet, tops[sheet], workbook.merges(sheet), settings) for sheet in rivals]


def _table(sheet: str, top: list[list[str]], merges: list[Merge], settings: Settings) -> Table:
    found = header.find(top, settings, excel_merges.spans(merges))
    if not found:
        raise header.not_found(settings.columns, "`header_rows:`")
    if not found.end:
        # With no header to show it, the table starts at the first column that has a value, if it then fits.
        width = max(map(extent, top))
        margin = min(len(row) - extent(row[::-1]) for row in top if extent(row))
        if width - margin > len(found.names):
            raise header.other_width(width - margin, found.names, "`sheet:`")
        found = replace(found, names=[""] * max(width - len(found.names), 0) + found.names)
    return Table(sheet, top, found, excel_merges.downwards(merges, found.end))


def _records(workbook: Workbook | OtherWorkbook, table: Table, settings: Settings) -> Iterator[Batch]:
    names, start = table.header.names, table.header.end
    rows: Iterator[list[str]] = islice(workbook.rows(table.sheet, settings.decimal), start, None)
    wanted = set(map(fold, settings.fill_down or ()))
    labels = {index for index, name in enumerate(names) if fold(name) in wanted}
    if table.merges:
        rows = excel_merges.repeated(rows, start, table.merges, labels)
    # A sheet has no malformed records to split.
    batches = with_trailer(_batches(names, rows), settings.trailer, split=list)
    # Where a column has merged cells, they say which of its empty cells have a value.
    return filled_down(batches, [names[index] for index in labels - {merge.left for merge in table.merges}])


def _batches(names: list[str], rows: Iterator[list[str]]) -> Iterator[Batch]:
    """Cells to the right of the header make unnamed columns, as when the sheet is saved as CSV."""
    width = extent(names)
    pending: list[list[str]] = []

    def batch() -> Batch:
        return from_rows(_padded(names, width), [_padded(row, width) for row in pending])

    for row in rows:
        if filled := extent(row):
            width = max(width, filled)
            limits.check_columns(width)
            pending.append(row[:width])
        if len(pending) * width >= 10 * limits.BATCH_ROWS:
            yield batch()
            pending.clear()
    yield batch()


def _padded(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))
