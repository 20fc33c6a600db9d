"""The cells of an .xls or .ods workbook as text."""

from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from defusedxml.ElementTree import iterparse
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from weir.ingest.readers import limits
from weir.ingest.readers.base import UnreadableError
from weir.ingest.readers.excel_cells import without_noise
from weir.ingest.readers.excel_merges import Merge
from weir.ingest.readers.values import text

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CELL_BYTES = 32
"""What calamine holds for each cell of the rectangle that a sheet's values span, empty or not."""


class OtherWorkbook:
    def __init__(self, stream: IO[bytes], size: int, ods: ZipFile | None = None) -> None:
        self._ods_merges = _survey(ods, size) if ods else None
        stream.seek(0)
        try:
            self._book = CalamineWorkbook.from_filelike(stream)
        except CalamineError:
            raise UnreadableError(
                "The workbook is damaged, cut short or has a password. Ask for it again, saved without one."
            ) from None
        self._size = size
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def rows(self, sheet: str, decimal: str = ".") -> Iterator[list[str]]:
        cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
        if cells.end is None:
            return
        limits.check_unpacked(cells.height * cells.width * _CELL_BYTES, self._size)
        for row in cells.iter_rows(preserve_errors=True):
            # The empty rows above the first value are given, but not the empty columns to its left.
            yield [""] * (cells.end[1] + 1 - len(row)) + [text(_value(cell), decimal) or "" for cell in row]

    def merges(self, sheet: str) -> list[Merge]:
        if self._ods_merges is not None:
            return self._ods_merges.get(sheet, [])
        ranges = self._book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
        return [Merge(*first, *last) for first, last in ranges]


def _value(cell: object) -> object:
    if isinstance(cell, CellError):
        return cell.value
    return without_noise(cell) if isinstance(cell, float) else cell


def _survey(ods: ZipFile, size: int) -> dict[str, list[Merge]]:
    """The merged cells, which calamine does not give. A few bytes can repeat a cell a billion times, so count too."""
    merges: dict[str, list[Merge]] = {}
    found: list[Merge] = []
    row = width = area = unpacked = 0
    with ods.open("content.xml") as content:
        for _, element in iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                column, height = 0, int(element.get(f"{_TABLE}number-rows-repeated", 1))
                for cell in element:
                    across, down = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("columns", "rows"))
                    if across * down > 1:
                        found.append(Merge(row, column, row + down - 1, column + across - 1))
                    column += (count := int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                    if len(cell) or any("value" in name for name in cell.attrib):
                        width = max(width, column)
                        area = (row + height) * width
                        unpacked += count * height * sum(map(len, cell.itertext()))
                limits.check_unpacked(unpacked + area * _CELL_BYTES, size)
                row += height
                element.clear()
            elif element.tag == f"{_TABLE}table":
                merges[element.get(f"{_TABLE}name", "")] = found
                unpacked += area * _CELL_BYTES
                found, row, width, area = [], 0, 0, 0
                element.clear()
    return merges
