"""Avro container files. The columns come from the writer's schema."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from weir.readers import limits
from weir.readers.base import Batch, Settings, UnreadableError
from weir.readers.records import Fields, batched
from weir.readers.values import text

Column = tuple[tuple[str, ...], Any]
"""The path to a value, and its schema."""


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    try:
        import fastavro
        from fastavro.schema import expand_schema
    except ImportError:
        raise UnreadableError("Reading Avro needs an extra. Install `weir[avro]`.") from None
    file = fastavro.reader(stream)
    schema: Any = expand_schema(file.writer_schema)
    if not _is_record(schema):
        raise UnreadableError("The Avro file is not a table of named columns. Ask for one that is.")
    columns = {".".join(path): (path, kind) for path, kind in _columns(schema, ())}
    return batched((_fields(record, columns, settings.decimal) for record in file), columns)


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


def _fields(record: Any, columns: dict[str, Column], decimal: str) -> Fields:
    fields = {}
    for name, (path, kind) in columns.items():
        value = record
        for key in path:
            value = value and value[key]
        if kind == "float" and value is not None:
            value = float(str(np.float32(value)))  # The shortest digits that give the same 32 bits.
        fields[name] = text(value, decimal)
    return fields
