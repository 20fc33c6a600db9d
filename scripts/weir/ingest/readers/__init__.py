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

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError

__all__ = ["FORMATS", "OLD_WORKBOOKS", "Batch", "Settings", "UnreadableError", "format_of", "read"]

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
    "excel": (".xlsx", ".xlsm"),
}
FORMATS = tuple(_EXTENSIONS)
OLD_WORKBOOKS = (".xls", ".xlsb", ".ods")


def read(path: Path, settings: Settings) -> Iterator[Batch]:
    """Yield the file's records in at least one batch. Raises UnreadableError, possibly after some batches."""
    name = _format(path, settings)
    reader = import_module(f"{__name__}.{name}")
    try:
        with _opened(path) as stream:
            records = 0
            for batch in reader.read(stream, settings):
                limits.check_batch(batch, records)
                records += len(batch.malformed)
                yield replace(batch, header=[unicodedata.normalize("NFC", name) for name in batch.header])
    except UnreadableError:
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


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """Open for reading and seeking. Gzip is unpacked first, so its checksum is known to be right."""
    if path.suffix.lower() != ".gz":
        with path.open("rb") as stream:
            yield stream
        return
    size = path.stat().st_size
    with gzip.open(path) as packed, tempfile.TemporaryFile() as stream:
        try:
            while block := packed.read(limits.BATCH_BYTES):
                stream.write(block)
                limits.check_unpacked(stream.tell(), size)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UnreadableError(
                f"After {stream.tell():,} unpacked bytes: the gzip data is damaged or cut short. "
                "Ask for the file again."
            ) from error
        stream.seek(0)
        yield stream
