"""Ask if what would be taken for the header looks like a record."""

import re
from functools import lru_cache
from itertools import pairwise

from weir.contracts.propose.spelling import ask
from weir.ingest.readers.header import NUMBER, YEAR
from weir.text.names import fold

DATE = "\0"
"""The shape of a date or a time, which no cell can spell."""
_MISSING = {"", "na", "null", "none", "nan", "\\n", "?"}
_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.IGNORECASE)
_SHAPES = {r"\S+@\S+\.\S+": "@", r"https?://\S+": "/", r"[0-9a-fA-F]{8}[0-9a-fA-F-]{24,}": "#"}
_NINES = str.maketrans("012345678", "9" * 9)
"""Cells that differ only in their digits are judged once."""


def check(place: str, names: list[str], records: list[list[str]]) -> None:
    if is_record(names, records):
        example = ",".join(["NAME"] * len(names)) if len(names) < 7 else "NAME,NAME,..."
        ask(
            f"{place}: the first row looks like a record.",
            f"If the file has no header, or has it further down, name its {len(names)} columns: --header {example}",
            "If that row is the header, add: --header-rows 1",
        )


def is_record(names: list[str], records: list[list[str]]) -> bool:
    """Each column votes. A word above figures is a name, and a cell like those below it is a value."""
    folded = list(map(fold, names))
    records = [row for row in records if any(fold(row[index]) != name for index, name in enumerate(folded))]
    series = _series(names)
    strong = weak = against = 0
    for index, name in enumerate(names):
        cells = [row[index].strip() for row in records if not _is_missing(row[index].translate(_NINES))]
        if _is_missing(name) or index in series:
            continue
        shape, shapes = _shape(name), [_shape(cell.translate(_NINES)) for cell in cells]
        if shape in ("9", DATE, "@", "/", "#") and (not cells or 2 * shapes.count(shape) >= len(cells)):
            strong += 1
        elif 2 * (shapes.count("9") + shapes.count(DATE)) > len(cells) and shape not in ("9", DATE):
            against += 1
        elif name.strip() in cells or ("9" in shape and shape != "9" and 2 * shapes.count(shape) > len(cells)):
            weak += 1
    return strong >= against and strong + weak > 0


def _series(names: list[str]) -> set[int]:
    """Years, hours or sizes can head the columns of a cross table, though not its first."""
    numbers = {index: int(name) for index, name in enumerate(names) if re.fullmatch(r"\s*[0-9]{1,9}\s*", name)}
    steps = {second - first for first, second in pairwise(numbers.values())}
    are_years = all(YEAR.fullmatch(names[index]) for index in numbers) and len(numbers) > 1 and 0 not in steps
    is_even = len(numbers) > 2 and len(steps) == 1 and min(steps) > 0
    return set(numbers) if 0 not in numbers and (are_years or is_even) else set()


@lru_cache(1024)
def _is_missing(cell: str) -> bool:
    return fold(cell) in _MISSING


@lru_cache(1024)
def _shape(cell: str) -> str:
    """9 for any number, DATE for any date or time, and for a code such as K-12 its pattern."""
    cell = cell.strip()
    for pattern, shape in _SHAPES.items():
        if re.fullmatch(pattern, cell):
            return shape
    plain = re.sub(r"(?<=\d)[TZ]|(?<=\d) ?[AaPp][Mm]$", " ", _MONTH.sub("-0-", cell))
    if re.search(r"\d", cell) and NUMBER.fullmatch(plain):
        return DATE if re.search(r"\d\W*[-/:]\W*\d|^\d\d?\.\d\d?\.\d\d(\d\d)?\b", plain) else "9"
    return re.sub(r"\d+", "9", re.sub(r"[A-Z]+", "A", cell))
