"""Write rows so that a spreadsheet shows each cell as the text that it is, and weir reads the same value back."""

import codecs
import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import IO

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from weir.errors import WeirError
from weir.inspect.rejects.rows import Rejects

MAX_ROWS, MAX_CHARACTERS = 1_048_576, 32_767
TEXT = "@"

_LEFT_ALONE = re.compile(r"|0|-?[1-9][0-9]{0,10}|(?!(true|false)\s*$)[^\W\d_]\D*", re.IGNORECASE)
"""Small whole numbers and words. A spreadsheet might take anything else for a formula, a number or a date."""
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_NOT_XML = re.compile("[\ufffe\uffff]")
_SHEET_NAME = re.compile(r"[^\\/*?:\[\]]{1,31}")


def writer(file: Path) -> Callable[[Rejects, IO[bytes]], None]:
    writers = {".csv": _csv, ".xlsx": _xlsx}
    if file.suffix.lower() not in writers:
        raise WeirError(f"Cannot tell what kind of file {file} is to be. End its name with .xlsx or .csv.")
    return writers[file.suffix.lower()]


def _csv(rejects: Rejects, stream: IO[bytes]) -> None:
    """In the feed's own dialect. A tab makes a cell text, and unlike an apostrophe it is padding to the gate."""
    settings = rejects.contract.settings
    is_utf8 = codecs.lookup(settings.encoding).name == "utf-8"
    encoder = codecs.getincrementalencoder("utf-8-sig" if is_utf8 else settings.encoding)()

    def field(text: str) -> str:
        text = text.replace("\\", "\\\\") if settings.escape == "backslash" else text
        return '"' + "\t" * (not _LEFT_ALONE.fullmatch(text)) + text.replace('"', '""') + '"'

    try:
        for row in chain([rejects.header], rejects.rows()):
            stream.write(encoder.encode((settings.separator or ",").join(map(field, row)) + "\r\n"))
    except UnicodeError:
        raise WeirError(
            f"Some of the text cannot be written in the feed's encoding, {settings.encoding}. Write an .xlsx file."
        ) from None


def _xlsx(rejects: Rejects, stream: IO[bytes]) -> None:
    """Every cell is stored as text, and formatted so, which keeps what is typed into it as text too."""
    if rejects.table.num_rows >= MAX_ROWS:
        raise WeirError(f"A sheet cannot hold {rejects.table.num_rows:,} rows. Write a .csv file, or use --date.")
    for row in chain([rejects.header], rejects.rows()):
        if any(len(_escaped(text)) > MAX_CHARACTERS or _NOT_XML.search(text) for text in row):
            raise WeirError("A value is too long for a cell, or has a character that none can hold. Write a .csv file.")
    book, named = Workbook(write_only=True), rejects.contract.settings.sheet
    name = named[0] if isinstance(named, list) else named or ""
    sheet = book.create_sheet(name if _SHEET_NAME.fullmatch(name) else "Rejected rows")
    sheet.freeze_panes = "A2"
    for number, width in enumerate([*[18] * (len(rejects.header) - 3), 30, 12, 70], start=1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width, column.number_format = width, TEXT

    def cell(text: str) -> Cell:
        made = WriteOnlyCell(sheet, _escaped(text) or None)
        made.data_type, made.number_format = "s", TEXT
        return made

    names = [cell(name) for name in rejects.header]
    for one in names:
        one.font = Font(bold=True)
    sheet.append(names)
    for row in rejects.rows():
        sheet.append(list(map(cell, row)))
    book.save(stream)


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
