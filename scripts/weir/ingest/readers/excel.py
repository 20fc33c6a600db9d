"""Excel workbooks: the table on one sheet, below any titles."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from weir.ingest.readers import header, limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.batches import extent, from_rows, with_trailer
from weir.ingest.readers.excel_cells import Workbook


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    workbook = Workbook(stream)
    sheet, start = _find_table(workbook, settings)
    names = next(islice(workbook.rows(sheet), start, None))
    rows = islice(workbook.rows(sheet, settings.decimal), start + 1, None)
    # A sheet has no malformed records to split.
    return with_trailer(_batches(names, rows), settings.trailer, split=list)


def _find_table(workbook: Workbook, settings: Settings) -> tuple[str, int]:
    """The sheet, and the index of its header row."""
    if settings.sheet is not None and settings.sheet not in workbook.sheets:
        raise UnreadableError(
            f"The workbook has no sheet {settings.sheet!r}. Set `sheet:` to one of {', '.join(workbook.sheets)}."
        )
    starts, known = {}, {}
    for sheet in [settings.sheet] if settings.sheet else workbook.visible:
        top = list(islice(workbook.rows(sheet), header.SEARCHED_ROWS))
        if (start := header.find(top, settings.columns)) is not None:
            starts[sheet], known[sheet] = start, header.matches(top[start], settings.columns)
    if not starts:
        raise header.not_found(settings.columns, "`sheet:`")
    # A sheet of notes may mention a column; one with most of the header is a rival.
    best = max(known.values())
    rivals = [sheet for sheet, count in known.items() if count == best or 2 * count > best]
    if len(rivals) > 1:
        raise UnreadableError(f"Several sheets could hold the table. Set `sheet:` to one of {', '.join(rivals)}.")
    return rivals[0], starts[rivals[0]]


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
