"""Avro container files. The columns come from the writer's schema."""

import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.records import Fields, batched
from weir.ingest.readers.values import text

Column = tuple[tuple[str, ...], Any]
"""The path to a value, and its schema."""


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    try:
        import fastavro
        from fastavro.schema import expand_schema
    except ImportError:
        raise UnreadableError("Reading Avro needs an extra. Install `weir[avro]`.") from None
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    file = fastavro.block_reader(stream)
    schema: Any = expand_schema(file.writer_schema)
    if not _is_record(schema):
        raise UnreadableError("The Avro file is not a table of named columns. Ask for one that is.")
    columns = {".".join(path): (path, kind) for path, kind in _columns(schema, ())}
    return batched((_fields(record, columns, settings.decimal) for record in _records(file, size)), columns)


def _records(blocks: Iterable[Any], size: int) -> Iterator[Any]:
    unpacked = 0
    for block in blocks:
        unpacked += block.bytes_.getbuffer().nbytes
        limits.check_unpacked(unpacked, size)
        yield from block


def _is_record(schema: Any) -> bool:
    return isinstance(schema, dict) and schema["type"] == "record"


def _columns(schema: Any, path: tuple[str, ...]) -> Iterator[Column]:
    limits.check_nesting(len(path))
    if isinstance(schema, list):
        choices = [choice for choice in schema if choice != "null"]
        schema = choices[0] if len(choices) == 1 else schema
    if _is_record(schema):
        for field in schema["fields"]:
            yield from _columns(field["type"], (*path, field["name"]))
    else:
        yield path, schema


def _fields(record: Any, columns: dict[str, Column], mark: str) -> Fields:
    fields = {}
    for name, (path, kind) in columns.items():
        value = record
        for key in path:
            value = value and value[key]
        if kind == "float" and value is not None:
            value = float(str(np.float32(value)))  # The shortest digits that give the same 32 bits.
        fields[name] = text(value, mark)
    return fields
