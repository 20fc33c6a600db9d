"""Look at how the files are laid out, before they are read: write what is plain into the settings, and ask the rest."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from weir.contracts.propose import first_row, naming, nested, splitting
from weir.contracts.propose.sources import as_options
from weir.contracts.propose.spelling import ask
from weir.errors import WeirError
from weir.ingest import readers
from weir.ingest.readers import excel, header
from weir.ingest.readers.batches import extent
from weir.ingest.readers.excel_cells import Formula
from weir.ingest.readers.excel_merges import AMOUNT
from weir.text.names import fold

PERIOD = re.compile(r"(^|_)(year|quarter|month|week|day)$")


@dataclass
class Top:
    """A table's first rows."""

    place: str
    rows: list[list[str]]
    header: header.Header
    merged: dict[int, bool] = field(default_factory=dict)
    """The columns that have cells merged downwards, and whether any of those is a number."""

    @property
    def records(self) -> list[list[str]]:
        width = len(self.header.names)
        return [row + [""] * (width - len(row)) for row in self.rows[self.header.end :] if extent(row)]


def settle(
    files: Mapping[str, Path], reading: readers.Settings, settings: dict[str, Any], notes: list[str]
) -> readers.Settings:
    """Add to `settings` and `notes`, and give the settings to read the files with."""
    reading = nested.settle(files, reading, settings, notes)
    if reading.sheet:
        reading = replace(reading, sheet=[*reading.sheet, *(f"!{sheet}" for sheet in _passed_over(files, reading))])
    settings |= {name: value for name in ("sheet", "widths") if (value := getattr(reading, name))}
    if names := reading.header:
        if len(set(map(fold, names)) - {""}) < len(names):
            raise WeirError("--header has a name that is empty or repeated. Give each column a name of its own.")
        if _has_header(files, replace(reading, header=None, columns=tuple(names))):
            del settings["header"]
            reading = replace(reading, header=None, columns=tuple(names))
    if not reading.header and not reading.header_rows and (height := _height(next(_tops(files, reading), None))):
        settings["header_rows"] = height
        notes.append(f"The header has {height} rows, so each column is named by its group too.")
        reading = replace(reading, header_rows=height)
    if labels := _labels((_checked(top, reading) for top in _tops(files, reading)), reading, notes):
        settings["fill_down"] = labels
    return replace(reading, fill_down=labels or None)


def _tops(files: Mapping[str, Path], reading: readers.Settings) -> Iterator[Top]:
    for name, file in files.items():
        format = reading.format or readers.format_of(file)
        if format in ("csv", "excel"):
            try:
                with readers.refusing(format), readers.opened(file) as stream:
                    if format == "csv":
                        yield Top(name, *splitting.first_rows(name, stream, reading))
                    else:
                        yield from _sheets(name, stream, reading)
            except readers.UnreadableError as error:
                raise WeirError(f"{file}: {as_options(str(error))}") from None


def _passed_over(files: Mapping[str, Path], reading: readers.Settings) -> list[str]:
    """The sheets with the table's header that the user has not chosen. One that seems to continue it is a question."""
    others = set()
    for file in files.values():
        if (reading.format or readers.format_of(file)) == "excel":
            # Reading the file will say what is wrong with it.
            with suppress(readers.UnreadableError), readers.refusing("excel"), readers.opened(file) as stream:
                workbook = excel.open_workbook(stream)
                table = excel.find_tables(workbook, reading)[0]
                rivals = excel.unnamed_rivals(workbook, reading, table)
                others |= {sheet for sheet in rivals if not excel.is_named_after(sheet, table.sheet)}
    return sorted(others)


def _has_header(files: Mapping[str, Path], reading: readers.Settings) -> bool:
    """Whether the given names are in every file after all, below titles that look like records."""
    try:
        counts = {header.matches(top.header.names, reading.columns) for top in _tops(files, reading)}
    except WeirError:
        return False
    return counts == {len(reading.columns)}


def _sheets(name: str, stream: IO[bytes], reading: readers.Settings) -> Iterator[Top]:
    tables = excel.find_tables(excel.open_workbook(stream), reading)
    shared = {
        table.sheet: [other.sheet for other in tables if _is_alike(table.header.names, other.header.names)]
        for table in tables
    }
    most = max(shared.values(), key=len)
    if others := [table.sheet for table in tables if table.sheet not in most]:
        options = " ".join(f"--sheet {shlex.quote('!' + sheet)}" for sheet in others)
        ask(
            f"{name}: the columns of {', '.join(others)} are not those of {', '.join(most)}.",
            f"To leave {'them' if others[1:] else 'it'} out, add: {options}",
            "If the sheets have no header, name the columns in order: --header NAME,NAME",
        )
    for table in tables:
        merged: dict[int, bool] = {}
        for merge in table.merges:
            cells = table.top[merge.top][merge.left :] if merge.top < len(table.top) else []
            if cells and cells[0] and merge.left < len(table.header.names):
                merged[merge.left] = merged.get(merge.left, False) or bool(AMOUNT.fullmatch(cells[0]))
        yield Top(f"{name}, sheet {table.sheet}", table.top, table.header, merged)


def _is_alike(names: list[str], others: list[str]) -> bool:
    first, second = (set(map(fold, row)) - {""} for row in (names, others))
    return 2 * len(first & second) > max(len(first), len(second))


def _height(top: Top | None) -> int | None:
    """The rows of the header, if it has several. They must take in the row that would be the header alone."""
    for height in (3, 2):
        start = header.stacked(top.rows[: top.header.start + 8], height) if top else None
        if top and start is not None and start <= top.header.start + 1 and top.header.start < start + height:
            return height
    return None


def _checked(top: Top, reading: readers.Settings) -> Top:
    _check_formulas(top)
    if not (reading.header or reading.header_rows or reading.columns):
        first_row.check(top.place, top.header.names, top.records)
    return top


def _check_formulas(top: Top) -> None:
    """A few, such as a row of totals, are left to the build."""
    for name, cells in zip(top.header.names, zip(*top.records, strict=False), strict=False):
        if 2 * sum(isinstance(cell, Formula) for cell in cells) > sum(map(bool, cells)):
            ask(
                f"{top.place}: the formulas of {name or 'a column'} were never calculated, so the file lacks their "
                "results. Open it in a spreadsheet, recalculate and save it, or ask for values in place of formulas."
            )


def _labels(tops: Iterable[Top], reading: readers.Settings, notes: list[str]) -> list[str]:
    """The columns to fill down."""
    labels = {fold(name): name for name in reading.fill_down or ()}
    known: dict[str, str] = {}
    said = {}
    for top in tops:
        known |= {fold(name): name for name in top.header.names if name}
        first = next(index for index, name in enumerate([*top.header.names, "none"]) if name)
        for index, name in enumerate(top.header.names):
            snake, option = naming.snake_case(name), f"--fill-down {shlex.quote(name)}"
            if not name or fold(name) in labels:
                continue
            if top.merged.get(index):
                is_named = any(kind.search(snake) for kind in (naming.ID, naming.CODE, PERIOD))
                is_measure = any(kind.search(snake) for kind in (naming.MONEY, naming.QUANTITY))
                if is_named or (index == first and not is_measure):
                    labels[fold(name)] = name
                else:
                    said[name] = (
                        f"{snake} has numbers merged over several rows. Each counts once; to repeat it: {option}"
                    )
            elif index == first and index not in top.merged and _heads_groups([row[index] for row in top.records]):
                said[name] = f"{snake} is empty in many rows. If those belong to the value above them: {option}"
    if unknown := [name for folded, name in labels.items() if folded not in known]:
        names = ", ".join(known.values())
        raise WeirError(f"--fill-down {unknown[0]} is no column of text or a sheet. Use one of: {names}.")
    notes += said.values()
    return list(labels.values())


def _heads_groups(cells: list[str]) -> bool:
    """Each value stands once, and most have an empty cell below them."""
    filled = [cell for cell in cells if cell.strip()]
    heads = sum(bool(cell.strip()) and not below.strip() for cell, below in pairwise(cells))
    return len(set(filled)) == len(filled) > 1 and bool(cells[0].strip()) and 2 * heads > len(filled)
