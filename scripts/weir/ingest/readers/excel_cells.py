"""An .xlsx workbook's cells as text."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_datetime
from openpyxl.utils import range_boundaries

from weir.ingest.readers import limits
from weir.ingest.readers.excel_merges import Merge
from weir.ingest.readers.values import text

# They are about features that only matter when saving, and some quote a cell.
warnings.filterwarnings("ignore", module="openpyxl")

# The built-in dates and times of Chinese, Japanese, Korean and Thai, which openpyxl takes for numbers.
BUILTIN_FORMATS.update(dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 75), 81], "yyyy-mm-dd"))
BUILTIN_FORMATS.update(dict.fromkeys([32, 33, 75, 76, 78, 80], "h:mm:ss") | {77: "yyyy-mm-dd h:mm", 79: "[h]:mm:ss"})

_PADDED = re.compile(r"00+(?:\\?-0+)*")
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_TO_CALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_STRICT = re.compile(rb"""(?<==["'])http://purl\.oclc\.org/ooxml/(\w+)/""")


class Formula(str):
    """The text of a formula that was never calculated."""


class Workbook:
    def __init__(self, stream: IO[bytes], archive: ZipFile) -> None:
        book = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
        # A program that cannot calculate stores 0 for each formula, and asks Excel to do it on opening.
        self._has_stand_ins = bool(_TO_CALCULATE.search(book))
        self._stream = _transitional(archive) if _STRICT.search(book) else stream
        self._written = openpyxl.load_workbook(self._stream, read_only=True, keep_links=False)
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
                    result if self._is_calculated(result) else cell for cell, result in zip(cells, saved, strict=True)
                )
            yield [text(_value(cell), decimal) or "" for cell in cells]

    def merges(self, sheet: str) -> list[Merge]:
        """They are listed after the rows, and openpyxl gives them only if it holds the whole sheet in memory."""
        worksheet: Any = self._written[sheet]
        ranges, rest = [], b""
        with worksheet._get_source() as source:
            while block := source.read(limits.BATCH_BYTES):
                tags, _, rest = (rest + block).rpartition(b">")
                ranges += _MERGE.findall(tags) if b"mergeCell" in tags else []
        corners: list[Any] = [range_boundaries(cells.decode()) for cells in ranges]
        return [Merge(top - 1, left - 1, bottom - 1, right - 1) for left, top, right, bottom in corners]

    def _is_calculated(self, result: Any) -> bool:
        if result.value is None:
            return result.data_type != "n" and not self._has_stand_ins
        return not (self._has_stand_ins and result.value in (0, time(), timedelta()))

    @cached_property
    def _calculated(self) -> openpyxl.Workbook:
        return openpyxl.load_workbook(self._stream, read_only=True, keep_links=False, data_only=True)


def _transitional(archive: ZipFile) -> IO[bytes]:
    """A copy of a Strict Open XML workbook with the usual namespaces, which are all that openpyxl knows."""
    stream = tempfile.TemporaryFile()  # noqa: SIM115
    with ZipFile(stream, "w") as copy:
        for name in archive.namelist():
            with archive.open(name) as source, copy.open(name, "w", force_zip64=True) as target:
                target.write(
                    _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", source.read(limits.BATCH_BYTES))
                )
                shutil.copyfileobj(source, target)
    return stream


def _cells(workbook: Any, name: str) -> Iterator[tuple[Any, ...]]:
    sheet = workbook[name]
    sheet.reset_dimensions()  # Some writers state a size that would cut rows off.
    yield from sheet.iter_rows()


def _value(cell: Any) -> object:
    value = cell.value
    if cell.data_type == "f":
        return Formula(getattr(value, "text", value))  # An array formula keeps its text in an attribute.
    if isinstance(value, str) and "_x" in value:
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if type(value) is int and value >= 0 and _PADDED.fullmatch(cell.number_format):
        return _as_shown(value, cell.number_format.replace("\\", ""))
    if isinstance(value, float):
        return without_noise(value)
    if isinstance(value, datetime) and value.time() == time() and is_datetime(cell.number_format.lower()) == "date":
        return value.date()
    return value


def _as_shown(code: int, number_format: str) -> str:
    """A code typed as 007 is stored as 7, and only its format, such as 000 or 00000-0000, keeps the zeros."""
    digits = list(str(code).zfill(number_format.count("0")))
    shown = [digits.pop() if place == "0" else place for place in reversed(number_format)]
    return "".join([*digits, *reversed(shown)])


def without_noise(number: float) -> float:
    """Take 0.30000000000000004 for the 0.3 that Excel shows, and leave a long number all its digits."""
    shown = float(f"{number:.15g}")
    return shown if abs(number) < 1e11 and shown == float(f"{number:.13g}") else number
