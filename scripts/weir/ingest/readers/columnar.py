"""Typed Arrow data as text, spelled as `values.text` spells it but a column at a time."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import reduce
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from weir.ingest.readers import limits, moments
from weir.ingest.readers.base import STORED, Batch, Settings
from weir.ingest.readers.values import json_text, text

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def as_text(schema: pa.Schema, batches: Iterable[pa.RecordBatch], settings: Settings) -> Iterator[Batch]:
    for field in schema:
        _check_nesting(field.type, 1)
    remaining = iter(batches)
    first = next(remaining, None)
    if first is None:
        first = pa.record_batch([pa.nulls(0, field.type) for field in schema], names=schema.names)
    for batch in chain([first], remaining):
        leaves = list(_leaves(batch.schema.names, batch.columns))
        columns = [_text(column, settings.decimal) for _, column in leaves]
        spelled = Batch([name for name, _ in leaves], columns, pa.nulls(len(batch), pa.string()))
        yield spelled if settings.columns else _screened(spelled, [column for _, column in leaves])


def _screened(batch: Batch, typed: list[pa.Array]) -> Batch:
    """As `records.screened` does: before there is a contract, a time out of range must not decide a type."""
    flags = [_is_out_of_range(column) for column in typed if _is_moment(column.type)]
    if not any(flag.true_count for flag in flags):
        return batch
    is_far = reduce(pc.or_, flags)
    rows = zip(*(column.filter(is_far).to_pylist() for column in batch.columns), strict=True)
    texts = pa.array([json_text(dict(zip(batch.header, row, strict=True))) for row in rows])
    columns = [pc.if_else(is_far, None, column) for column in batch.columns]
    return Batch(batch.header, columns, pc.replace_with_mask(batch.malformed, is_far, texts))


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
    if _is_moment(kind):
        return _moment(column)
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


def _is_moment(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_time(kind) or pa.types.is_date32(kind))


def _counts(column: pa.Array) -> pa.Array:
    return column.view(pa.int32() if column.type.bit_width == 32 else pa.int64()).cast(pa.int64())


def _is_out_of_range(column: pa.Array) -> pa.Array:
    kind = column.type
    days = range(1) if pa.types.is_time(kind) else moments.DAYS
    per_day = moments.NANOSECONDS["day"] // moments.NANOSECONDS[getattr(kind, "unit", "day")]
    first, last = max(days.start * per_day, -(2**63)), min(days.stop * per_day, 2**63) - 1
    counts = _counts(column)
    return pc.or_(pc.less(counts, first), pc.greater(counts, last)).fill_null(False)


def _moment(column: pa.Array) -> pa.Array:
    """Arrow spells a value that is far out of range as an error message."""
    kind, is_far = column.type, _is_out_of_range(column)
    spelled = column.cast(pa.string()) if pa.types.is_date(kind) else _time(column)
    if not is_far.true_count:
        return spelled
    counts = _counts(column).filter(is_far).to_pylist()
    if pa.types.is_date(kind):
        texts = [moments.day(count) for count in counts]
    elif pa.types.is_time(kind):
        texts = [moments.clock(count, kind.unit) for count in counts]
    else:
        texts = [moments.timestamp(count, kind.unit, bool(kind.tz)) for count in counts]
    return pc.replace_with_mask(spelled, is_far, pa.array(texts, pa.string()))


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
    elif pa.types.is_duration(kind):
        values = [moments.span(count or 0, kind.unit) for count in _counts(column).to_pylist()]
    else:
        return list((_moment(column) if _is_moment(kind) else column).to_pylist())
    return [value if valid else None for value, valid in zip(values, column.is_valid().to_pylist(), strict=True)]
