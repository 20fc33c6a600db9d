"""Avro container files. The columns come from the writer's schema."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

from weir.ingest.readers import limits, moments
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.records import Fields, batched, screened
from weir.ingest.readers.values import single, text

_UNITS = {"millis": "ms", "micros": "us", "nanos": "ns"}
# By type and logical type. fastavro adds digits to a float, knows no nanoseconds, and fails on a far time.
_OWN_READINGS: dict[tuple[str, str | None], Callable[[Any], object]] = {
    ("float", None): single,
    ("int", "date"): moments.day,
    ("int", "time-millis"): partial(moments.clock, unit="ms"),
    ("long", "time-micros"): partial(moments.clock, unit="us"),
}
_OWN_READINGS |= {
    ("long", f"{local}timestamp-{name}"): partial(moments.timestamp, unit=unit, is_zoned=not local)
    for name, unit in _UNITS.items()
    for local in ("", "local-")
}


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    try:
        import fastavro
        from fastavro.read import LOGICAL_READERS
        from fastavro.schema import expand_schema
    except ImportError:
        raise UnreadableError("Reading Avro needs an extra. Install `weir[avro]`.") from None
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    file = fastavro.block_reader(stream)
    schema: Any = expand_schema(file.writer_schema)
    if not _is_record(schema):
        raise UnreadableError("The Avro file is not a table of named columns. Ask for one that is.")
    for (kind, logical), reading in _OWN_READINGS.items():
        LOGICAL_READERS[f"{kind}-weir-{logical}"] = lambda value, *_, reading=reading: reading(value)
    marked = fastavro.parse_schema(_with_own_readings(json.loads(file.metadata["avro.schema"])))
    records = _records(file, size, lambda block: fastavro.schemaless_reader(block, marked))
    columns = {".".join(path): path for path in _columns(schema, ())}
    return batched((screened(_fields(record, columns, settings.decimal), settings) for record in records), columns)


def _with_own_readings(schema: Any) -> Any:
    """The same bytes under logical types of weir's, which reach into every list, map and union."""
    if isinstance(schema, list):
        return list(map(_with_own_readings, schema))
    if not isinstance(schema, dict):
        return {"type": "float", "logicalType": "weir-None"} if schema == "float" else schema
    kind, logical = schema["type"], schema.get("logicalType")
    if kind == "float":
        return _with_own_readings(kind)
    if isinstance(kind, str) and (kind, logical) in _OWN_READINGS:
        return schema | {"logicalType": f"weir-{logical}"}
    inner = {key: _with_own_readings(schema[key]) for key in ("items", "values") if key in schema}
    if "fields" in schema:
        inner["fields"] = [
            {"name": each["name"], "type": _with_own_readings(each["type"])} for each in schema["fields"]
        ]
    return schema | inner


def _records(blocks: Iterable[Any], size: int, next_record: Callable[[IO[bytes]], Any]) -> Iterator[Any]:
    unpacked = 0
    for block in blocks:
        unpacked += block.bytes_.getbuffer().nbytes
        limits.check_unpacked(unpacked, size)
        yield from (next_record(block.bytes_) for _ in range(block.num_records))


def _is_record(schema: Any) -> bool:
    return isinstance(schema, dict) and schema["type"] == "record"


def _columns(schema: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    limits.check_nesting(len(path))
    if isinstance(schema, list):
        choices = [choice for choice in schema if choice != "null"]
        schema = choices[0] if len(choices) == 1 else schema
    if _is_record(schema):
        for field in schema["fields"]:
            yield from _columns(field["type"], (*path, field["name"]))
    else:
        yield path


def _fields(record: Any, columns: dict[str, tuple[str, ...]], mark: str) -> Fields:
    fields = {}
    for name, path in columns.items():
        value = record
        for key in path:
            value = value and value[key]
        fields[name] = text(value, mark)
    return fields
