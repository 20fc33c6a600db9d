"""A workbook's cells as text."""

import os
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from functools import cached_property
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import openpyxl
from openpyxl.styles.numbers import is_datetime

from weir.ingest.readers import limits
from weir.ingest.readers.base import UnreadableError
from weir.ingest.readers.values import text

# They are about features that only matter when saving, and some quote a cell.
warnings.filterwarnings("ignore", module="openpyxl")

_PADDED = re.compile(r"00+(?:\\?-0+)*")


class Workbook:
    def __init__(self, stream: IO[bytes]) -> None:
        if not is_zipfile(stream):
            raise UnreadableError(
                "The file is not an .xlsx workbook: it is cut short, has a password or is in another "
                "format. Save it again as .xlsx, or set `format:` to what it is."
            )
        with ZipFile(stream) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(unpacked, stream.seek(0, os.SEEK_END))
        self._stream = stream
        self._written = openpyxl.load_workbook(stream, read_only=True, keep_links=False)
        self.sheets = [sheet.title for sheet in self._written.worksheets]
        self.visible = [sheet.title for sheet in self._written.worksheets if sheet.sheet_state == "visible"]

    def rows(self, sheet: str, decimal: str = ".") -> Iterator[list[str]]:
        """A formula gives its saved result. One never calculated gives its own text, not an empty cell."""
        results = None
        for number, cells in enumerate(_cells(self._written, sheet)):
            if any(cell.data_type == "f" for cell in cells):
                results = results or enumerate(_cells(self._calculated, sheet))
                saved = next(row for index, row in results if index == number)
                cells = tuple(
                    cell if result.value is None and result.data_type == "n" else result
                    for cell, result in zip(cells, saved, strict=True)
                )
            yield [text(_value(cell), decimal) or "" for cell in cells]

    @cached_property
    def _calculated(self) -> openpyxl.Workbook:
        return openpyxl.load_workbook(self._stream, read_only=True, keep_links=False, data_only=True)


def _cells(workbook: Any, name: str) -> Iterator[tuple[Any, ...]]:
    sheet = workbook[name]
    sheet.reset_dimensions()  # Some writers state a size that would cut rows off.
    yield from sheet.iter_rows()


def _value(cell: Any) -> object:
    value = cell.value
    if type(value) is int and value >= 0 and _PADDED.fullmatch(cell.number_format):
        return _as_shown(value, cell.number_format.replace("\\", ""))
    if isinstance(value, float):
        return _without_noise(value)
    if isinstance(value, datetime) and value.time() == time() and is_datetime(cell.number_format.lower()) == "date":
        return value.date()
    return getattr(value, "text", value)  # An array formula keeps its text in an attribute.


def _as_shown(code: int, number_format: str) -> str:
    """A code typed as 007 is stored as 7, and only its format, such as 000 or 00000-0000, keeps the zeros."""
    digits = list(str(code).zfill(number_format.count("0")))
    shown = [digits.pop() if place == "0" else place for place in reversed(number_format)]
    return "".join([*digits, *reversed(shown)])


def _without_noise(number: float) -> float:
    """Take 0.30000000000000004 for the 0.3 that Excel shows, and leave a long number all its digits."""
    shown = float(f"{number:.15g}")
    return shown if abs(number) < 1e11 and shown == float(f"{number:.13g}") else number
