"""Protocol Buffers: messages of one type, each after its length as a varint."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, Any

from google.protobuf import descriptor_pb2, message_factory, unknown_fields
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from weir.ingest.readers import limits, moments
from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.ingest.readers.records import Record, batched, flatten, screened
from weir.ingest.readers.values import json_text, single
from weir.text.names import fold


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    kind = _message_class(settings)
    records = (_record(kind, data, settings) for data in _messages(stream))
    # An extension that the contract lacks is a new column only in the files that use it.
    known = set(map(fold, settings.columns))
    names = _names(kind.DESCRIPTOR, ())
    return batched(records, (name for name, is_own in names if is_own or not known or fold(name) in known))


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
    types = {each.full_name: each for each in _with_nested(kind.DESCRIPTOR for kind in classes.values())}
    if (name := settings.message.removeprefix(".")) not in types:
        raise UnreadableError(f"Set `message:` to one of the descriptor's types: {', '.join(types)}.")
    return message_factory.GetMessageClass(types[name])


def _with_nested(descriptors: Iterable[Any]) -> Iterator[Any]:
    for descriptor in descriptors:
        if not descriptor.GetOptions().map_entry:
            yield descriptor
            yield from _with_nested(descriptor.nested_types)


@lru_cache(maxsize=1024)
def _fields(descriptor: Any) -> dict[str, Any]:
    """The type's own fields, then its extensions. One whose name is not its alone goes by its full name."""
    extensions = sorted(descriptor.file.pool.FindAllExtensions(descriptor), key=lambda field: field.number)
    names = Counter(field.name for field in (*descriptor.fields, *extensions))
    own = {field.name: field for field in descriptor.fields}
    return own | {field.name if names[field.name] == 1 else f"[{field.full_name}]": field for field in extensions}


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


def _record(kind: type[Message], data: bytes, settings: Settings) -> Record:
    try:
        return screened(flatten(_members(kind.FromString(data), 1), settings.decimal), settings)
    except DecodeError:
        return "\\x" + data.hex()


def _names(descriptor: Any, ancestors: tuple[Any, ...]) -> Iterator[tuple[str, bool]]:
    """The columns that the type promises, even in a file with no messages, and whether each is no extension."""
    for name, field in _fields(descriptor).items():
        nested = field.message_type
        if not nested or field.is_repeated or _is_scalar(nested):
            yield name, not field.is_extension
        elif nested not in (lineage := (*ancestors, descriptor)):
            for inner, is_own in _names(nested, lineage):
                yield f"{name}.{inner}", is_own and not field.is_extension


def _is_scalar(descriptor: Any) -> bool:
    return descriptor.file.name in ("google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto")


def _members(message: Any, depth: int) -> dict[str, Any]:
    limits.check_nesting(depth)
    members: dict[str, Any] = {}
    for name, field in _fields(message.DESCRIPTOR).items():
        value = message.Extensions[field] if field.is_extension else getattr(message, name)
        if field.is_extension and not (len(value) if field.is_repeated else message.HasExtension(field)):
            continue
        if field.message_type and field.message_type.GetOptions().map_entry:
            item = field.message_type.fields_by_name["value"]
            members[name] = json_text({key: _value(item, value[key], depth) for key in sorted(value)})
        elif field.is_repeated:
            members[name] = [_value(field, item, depth) for item in value]
        elif field.is_extension or _has_value(message, field):
            members[name] = _value(field, value, depth)
    # A field that the descriptor lacks is a new column, not something to drop.
    unknown: dict[str, list[object]] = {}
    extras: Any = unknown_fields.UnknownFieldSet(message)
    for extra in extras:
        unknown.setdefault(f"field {extra.field_number}", []).append(extra.data)
    return members | unknown


def _has_value(message: Any, field: Any) -> bool:
    """A proto2 field that is left out has the default that it declares, unless it is a choice not taken."""
    has_default = field.has_default_value and not field.containing_oneof
    return bool(not field.has_presence or has_default or message.HasField(field.name))


def _value(field: Any, value: Any, depth: int) -> object:
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else value
    if field.type == FieldDescriptor.TYPE_FLOAT:
        return single(value)
    if not field.message_type:
        return value
    if field.message_type.full_name == "google.protobuf.Timestamp":
        return moments.timestamp(value.seconds * 10**9 + value.nanos, "ns", is_zoned=True)
    members = _members(value, depth + 1)
    return members["value"] if _is_scalar(field.message_type) else members
