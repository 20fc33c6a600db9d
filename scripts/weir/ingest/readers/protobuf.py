"""Protocol Buffers: messages of one type, each after its length as a varint."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory, unknown_fields
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.records import Record, batched, flatten
from weir.ingest.readers.values import json_text


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    kind = _message_class(settings)
    records = (_record(kind, data, settings.decimal) for data in _messages(stream))
    return batched(records, _names(kind.DESCRIPTOR, ()))


def _message_class(settings: Settings) -> type[Message]:
    if not settings.descriptor or not settings.message:
        raise UnreadableError("Reading Protobuf needs `descriptor:` (a file) and `message:` (a type in it).")
    try:
        files = descriptor_pb2.FileDescriptorSet.FromString(settings.descriptor.read_bytes()).file
        classes = message_factory.GetMessages(files)
    except (OSError, DecodeError, TypeError, KeyError) as error:
        raise UnreadableError(
            f"`descriptor: {settings.descriptor.name}` is missing or is not a whole descriptor set. "
            "Write it with `protoc --include_imports --descriptor_set_out`."
        ) from error
    if settings.message not in classes:
        raise UnreadableError(f"Set `message:` to one of the descriptor's types: {', '.join(classes)}.")
    return classes[settings.message]


def _messages(stream: IO[bytes]) -> Iterator[bytes]:
    while byte := stream.read(1):
        place = f"Byte {stream.tell()}"
        length, shift = byte[0] & 0x7F, 7
        while byte and byte[0] & 0x80 and length <= limits.RECORD_LENGTH:
            byte = stream.read(1)
            length, shift = length | (int.from_bytes(byte) & 0x7F) << shift, shift + 7
        limits.check_record(length, place)
        data = stream.read(length)
        if not byte or len(data) < length:
            raise UnreadableError(
                f"{place}: the message is cut short, or has no length before it. "
                "Ask for a whole, length-delimited file."
            )
        yield data


def _record(kind: type[Message], data: bytes, mark: str) -> Record:
    try:
        return flatten(_members(kind.FromString(data), 1), mark)
    except DecodeError:
        return "\\x" + data.hex()


def _names(descriptor: Any, ancestors: tuple[Any, ...]) -> Iterator[str]:
    """The columns that the type promises, even in a file with no messages."""
    for field in descriptor.fields:
        nested = field.message_type
        if not nested or field.is_repeated or _is_scalar(nested):
            yield field.name
        elif nested not in (lineage := (*ancestors, descriptor)):
            yield from (f"{field.name}.{name}" for name in _names(nested, lineage))


def _is_scalar(descriptor: Any) -> bool:
    return descriptor.file.name in ("google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto")


def _members(message: Any, depth: int) -> dict[str, Any]:
    limits.check_nesting(depth)
    members: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            item = field.message_type.fields_by_name["value"]
            members[field.name] = json_text({key: _value(item, value[key], depth) for key in sorted(value)})
        elif field.is_repeated:
            members[field.name] = [_value(field, item, depth) for item in value]
        elif not field.has_presence or message.HasField(field.name):
            members[field.name] = _value(field, value, depth)
    # A field that the descriptor lacks is a new column, not something to drop.
    unknown: dict[str, list[object]] = {}
    extras: Any = unknown_fields.UnknownFieldSet(message)
    for extra in extras:
        unknown.setdefault(f"field {extra.field_number}", []).append(extra.data)
    return members | unknown


def _value(field: Any, value: Any, depth: int) -> object:
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else value
    if field.type == FieldDescriptor.TYPE_FLOAT:
        return float(str(np.float32(value)))  # The shortest digits that give the same 32 bits.
    if not field.message_type:
        return value
    if field.message_type.full_name == "google.protobuf.Timestamp":
        seconds, _, fraction = value.ToJsonString().removesuffix("Z").partition(".")
        return seconds + f".{fraction}".rstrip("0").rstrip(".") + "+00:00"
    members = _members(value, depth + 1)
    return members["value"] if _is_scalar(field.message_type) else members
