"""Build batches, and take out of them what is not a record."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from weir.ingest.readers.base import Batch

Row = Sequence[str | None]


def from_rows(header: list[str], rows: Sequence[Row | str]) -> Batch:
    """A row has one value for each name. A string in its place is the text of a malformed record."""
    nulls = [None] * len(header)
    values = [nulls if isinstance(row, str) else row for row in rows]
    columns = zip(*values, strict=True) if rows else [() for _ in header]
    return Batch(
        header,
        [pa.array(column, pa.string()) for column in columns],
        pa.array([row if isinstance(row, str) else None for row in rows], pa.string()),
    )


def extent(row: Row) -> int:
    """The length of a row without its trailing empty fields."""
    length = len(row)
    while length and not (row[length - 1] or "").strip():
        length -= 1
    return length


def _without_empty_rows(batch: Batch) -> Batch:
    empty = batch.malformed.is_null()
    for column in batch.columns:
        if not empty.true_count:
            return batch
        filled = pc.binary_length(pc.utf8_trim_whitespace(column)).cast(pa.bool_())
        empty = pc.and_not(empty, pc.and_kleene(column.is_valid(), filled))
    keep = pc.invert(empty)
    return replace(
        batch,
        columns=[column.filter(keep) for column in batch.columns],
        malformed=batch.malformed.filter(keep),
    )


def with_trailer(batches: Iterable[Batch], marker: str | None, split: Callable[[str], list[str]]) -> Iterator[Batch]:
    """Make the last record the trailer if it opens with the marker. `split` is for a malformed one."""
    remaining = map(_without_empty_rows, batches)
    last = next(remaining)
    for batch in remaining:
        if len(batch.malformed):
            yield last
            last = batch
    if marker and len(last.malformed):
        text = last.malformed[-1].as_py()
        fields = split(text) if text else [column[-1].as_py() or "" for column in last.columns]
        label, *figures = [field for field in fields if field.strip()] or [""]
        above = Batch(last.header, [column[:-1] for column in last.columns], last.malformed[:-1])
        if label.strip() == marker:
            last = replace(above, trailer=figures)
    yield last
