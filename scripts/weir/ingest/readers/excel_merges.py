"""Cells that are merged: across in a header, and downwards in the records."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from weir.ingest.readers.batches import extent
from weir.ingest.readers.header import Spans

AMOUNT = re.compile(r"(?!0\d|\d+\.\d+\.\d+$)\W*\d[\d\s.,']*\W*|=.+")
"""It would count again in each row that repeated it. A code with a leading zero and a date are none."""


class Merge(NamedTuple):
    """Indexes from 0, each end included."""

    top: int
    left: int
    bottom: int
    right: int


def spans(merges: Iterable[Merge]) -> Spans:
    return {(merge.top, merge.left): merge.right for merge in merges if merge.right > merge.left}


def downwards(merges: Iterable[Merge], start: int) -> list[Merge]:
    return [merge for merge in merges if start <= merge.top < merge.bottom]


def repeated(
    rows: Iterable[list[str]], start: int, merges: list[Merge], labels: Collection[int]
) -> Iterator[list[str]]:
    """Repeat a merged cell in each row that has a value of its own. A number repeats only in the columns `labels`."""
    opening = defaultdict(list)
    for merge in merges:
        opening[merge.top].append(merge)
    carried: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(rows, start):
        carried = {column: cell for column, cell in carried.items() if cell[0] >= index}
        for column, (_, value) in carried.items() if extent(row) else ():
            row += [""] * (column + 1 - len(row))
            row[column] = row[column] or value
        for merge in opening.get(index, ()):
            if merge.left < len(row) and (merge.left in labels or not AMOUNT.fullmatch(row[merge.left])):
                carried[merge.left] = merge.bottom, row[merge.left]
        yield row
