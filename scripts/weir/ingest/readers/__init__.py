"""Read a delivered file, whatever its format, as batches of text."""

import gzip
import tempfile
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO

from weir.errors import WeirError
from weir.ingest.readers import json_twins, limits
from weir.ingest.readers.base import STORED, Batch, Settings, UnreadableError

__all__ = [
    "ALL_TEXT",
    "FORMATS",
    "OLD_WORKBOOKS",
    "STORED",
    "Batch",
    "Settings",
    "UnreadableError",
    "format_of",
    "is_packed",
    "opened",
    "read",
    "refusing",
    "unpacked",
]

# Each format is a module of this package, imported on first use, with a function `read(stream, settings)`.
_EXTENSIONS = {
    "csv": (".csv", ".tsv", ".tab", ".psv", ".txt"),
    "json": (".json", ".geojson"),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "orc": (".orc",),
    "avro": (".avro",),
    "xml": (".xml",),
    "protobuf": (".pb", ".binpb", ".protobuf"),
    "excel": (".xlsx", ".xlsm", ".xls", ".ods"),
}
FORMATS = tuple(_EXTENSIONS)
ALL_TEXT = frozenset({"csv", "xml"})
"""The other formats store numbers as numbers."""
OLD_WORKBOOKS = (".xlsb",)


def read(path: Path, settings: Settings) -> Iterator[Batch]:
    """Yield the file's records in at least one batch. Raises UnreadableError, possibly after some batches."""
    name = _format(path, settings)
    reader = import_module(f"{__name__}.{name}")
    with refusing(name), opened(path) as stream:
        records, batches = 0, reader.read(stream, settings)
        if name in ("json", "jsonl") and not settings.has_events:
            batches = json_twins.kept_apart(batches, settings)
        for batch in batches:
            limits.check_batch(batch, records)
            records += len(batch.malformed)
            yield replace(batch, header=[unicodedata.normalize("NFC", name) for name in batch.header])


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn any failure to read a file in this format into an UnreadableError."""
    try:
        yield
    except WeirError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno and error.filename:
            raise UnreadableError(f"The file cannot be opened: {error.strerror}.") from error
        # Libraries fail on damaged bytes in many ways, and their messages quote those bytes.
        raise UnreadableError(
            f"The file is damaged, cut short or not in the {name} format ({type(error).__name__}). "
            "Ask for it again, or set `format:` to what it is."
        ) from error


def format_of(path: Path) -> str | None:
    """The format that a file's extension stands for."""
    return next((name for name, extensions in _EXTENSIONS.items() if _extension(path) in extensions), None)


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _format(path: Path, settings: Settings) -> str:
    name = settings.format or format_of(path)
    if name in FORMATS:
        return name
    if (extension := _extension(path)) in OLD_WORKBOOKS:
        raise UnreadableError(f"Workbooks saved as {extension} are not read. Save it as .xlsx or .csv.")
    raise UnreadableError(f"The file's format is not known. Set `format:` to one of {', '.join(FORMATS)}.")


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked(path: Path) -> Iterator[bytes]:
    """Yield the file's content, a few megabytes at a time."""
    size, done, is_gzip = path.stat().st_size, 0, is_packed(path)
    with gzip.open(path) if is_gzip else path.open("rb") as stream:
        try:
            while block := stream.read(limits.BATCH_BYTES):
                done += len(block)
                if is_gzip:
                    limits.check_unpacked(done, size)
                yield block
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UnreadableError(
                f"After {done:,} unpacked bytes: the gzip data is damaged or cut short. Ask for the file again."
            ) from error


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open for reading and seeking. Gzip is unpacked first, so its checksum is known to be right."""
    if not is_packed(path):
        with path.open("rb") as stream:
            yield stream
        return
    with tempfile.TemporaryFile() as stream:
        stream.writelines(unpacked(path))
        stream.seek(0)
        yield stream
