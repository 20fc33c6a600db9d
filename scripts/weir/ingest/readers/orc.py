"""ORC, a stripe at a time."""

import os
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import IO, Any

import pyarrow as pa
from pyarrow import orc

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.columnar import as_text


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    size = stream.seek(0, os.SEEK_END)
    file = orc.ORCFile(stream)
    try:
        schema = file.schema
    except pa.ArrowNotImplementedError:
        raise UnreadableError("The ORC file is not a table of named columns. Ask for one that is.") from None
    return as_text(schema, _batches(stream, file, size), settings)


def _batches(stream: IO[bytes], file: orc.ORCFile, size: int) -> Iterator[pa.RecordBatch]:
    """The file does not state its unpacked size, so that is counted as it is read."""
    unpacked = 0
    for number in range(file.nstripes):
        stripe = _stripe(stream, file, number)
        unpacked += stripe.nbytes
        limits.check_unpacked(unpacked, size)
        yield from (stripe.slice(start, limits.BATCH_ROWS) for start in range(0, len(stripe), limits.BATCH_ROWS))


def _stripe(stream: IO[bytes], file: orc.ORCFile, number: int) -> pa.RecordBatch:
    """pyarrow holds timestamps as nanoseconds, from 1677 to 2262. A column with others is read to the microsecond."""
    with suppress(pa.ArrowInvalid):
        return file.read_stripe(number)
    columns = []
    for index, field in enumerate(file.schema):
        try:
            columns.append(file.read_stripe(number, [index]).column(0))
        except pa.ArrowInvalid:
            columns.append(_column(stream, number, index, field))
    return pa.record_batch(columns, names=file.schema.names)


def _column(stream: IO[bytes], number: int, index: int, field: pa.Field) -> pa.Array:
    import pyorc

    converters: Any = {
        pyorc.TypeKind.TIMESTAMP: SimpleNamespace(from_orc=_microseconds, to_orc=None),
        pyorc.TypeKind.DATE: SimpleNamespace(from_orc=int, to_orc=None),
    }
    source: Any = stream
    reader = pyorc.Reader(source, column_indices=[index], struct_repr=pyorc.StructRepr.DICT, converters=converters)
    return pa.array([row[field.name] for row in reader.read_stripe(number)], _in_microseconds(field.type))


def _microseconds(seconds: int, nanoseconds: int, _: object) -> int:
    """What 64 bits cannot hold is out of range by far, and stays so."""
    return max(-(2**63), min(seconds * 10**6 + nanoseconds // 1000, 2**63 - 1))


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_in_microseconds(kind.key_type), _in_microseconds(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(_in_microseconds(kind.value_type))
    return pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else kind
