"""Typed Arrow data as text, spelled as `values.text` spells it but a column at a time."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from weir.ingest.readers import limits
from weir.ingest.readers.base import STORED, Batch
from weir.ingest.readers.values import text

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def as_text(schema: pa.Schema, batches: Iterable[pa.RecordBatch], mark: str) -> Iterator[Batch]:
    for field in schema:
        _check_nesting(field.type, 1)
    remaining = iter(batches)
    first = next(remaining, None)
    if first is None:
        first = pa.record_batch([pa.nulls(0, field.type) for field in schema], names=schema.names)
    for batch in chain([first], remaining):
        leaves = list(_leaves(batch.schema.names, batch.columns))
        columns = [_text(column, mark) for _, column in leaves]
        yield Batch([name for name, _ in leaves], columns, pa.nulls(len(batch), pa.string()))


def _check_nesting(kind: pa.DataType, depth: int) -> None:
    limits.check_nesting(depth)
    for index in range(kind.num_fields):
        _check_nesting(kind.field(index).type, depth + 1)


def _leaves(names: list[str], columns: list[pa.Array]) -> Iterator[tuple[str, pa.Array]]:
    for name, column in zip(names, columns, strict=True):
        if pa.types.is_struct(column.type):
            yield from _leaves([f"{name}.{field.name}" for field in column.type], column.flatten())
        else:
            yield name, column


def _text(column: pa.Array, decimal: str) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _text(column.dictionary_decode(), decimal)
    if _is_fractional(kind):
        return _number(column, decimal)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return _time(column)
    if pa.types.is_nested(kind) or pa.types.is_duration(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.array([text(value) for value in _values(column)], pa.string())
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:  # Bytes that are not text.
        return pa.array(map(text, column.to_pylist()), pa.string())


def _is_fractional(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _number(column: pa.Array, decimal: str) -> pa.Array:
    digits = column.cast(pa.string())
    unusual = pc.match_substring_regex(digits, "[a-zE]").fill_null(False)  # An exponent, nan or inf.
    if unusual.true_count:
        plain = [text(Decimal(number)) for number in digits.filter(unusual).to_pylist()]
        digits = pc.replace_with_mask(digits, unusual, pa.array(plain, pa.string()))
    if decimal == STORED:
        return pc.if_else(pc.match_substring(digits, "."), pc.binary_join_element_wise(digits, STORED, ""), digits)
    return digits if decimal == "." else pc.replace_substring(digits, ".", decimal)


def _time(column: pa.Array) -> pa.Array:
    zoned = pa.types.is_timestamp(column.type) and column.type.tz
    if zoned:
        column = column.cast(pa.timestamp(column.type.unit))
    spelled = pc.replace_substring(column.cast(pa.string()), " ", "T", max_replacements=1)
    if column.type.unit != "s":
        spelled = pc.ascii_rtrim(pc.ascii_rtrim(spelled, "0"), ".")
    return pc.binary_join_element_wise(spelled, "+00:00", "") if zoned else spelled


def _values(column: pa.Array) -> list[Any]:
    """Like `to_pylist`, which would add noise to 32-bit floats and fail on nanoseconds."""
    kind = column.type
    values: list[Any]
    if pa.types.is_map(kind):
        entries = _values(column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
        values = [dict(pair.values() for pair in pairs or ()) for pairs in entries]
    elif isinstance(kind, _LISTS):
        items = iter(_values(column.flatten()))
        values = [list(islice(items, length or 0)) for length in pc.list_value_length(column).to_pylist()]
    elif pa.types.is_struct(kind):
        rows = zip(*map(_values, column.flatten()), strict=True)
        values = [dict(zip(kind.names, row, strict=True)) for row in rows]
    elif _is_fractional(kind):
        values = [digits and Decimal(digits) for digits in column.cast(pa.string()).to_pylist()]
    else:
        timed = pa.types.is_timestamp(kind) or pa.types.is_time(kind)
        return list((_time(column) if timed else column).to_pylist())
    return [value if valid else None for value, valid in zip(values, column.is_valid().to_pylist(), strict=True)]
