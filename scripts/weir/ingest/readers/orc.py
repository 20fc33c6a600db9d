"""ORC, a stripe at a time."""

import os
from collections.abc import Iterator
from typing import IO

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
    return as_text(schema, _batches(file, size), settings.decimal)


def _batches(file: orc.ORCFile, size: int) -> Iterator[pa.RecordBatch]:
    """The file does not state its unpacked size, so that is counted as it is read."""
    unpacked = 0
    for stripe in map(file.read_stripe, range(file.nstripes)):
        unpacked += stripe.nbytes
        limits.check_unpacked(unpacked, size)
        yield from (stripe.slice(start, limits.BATCH_ROWS) for start in range(0, len(stripe), limits.BATCH_ROWS))
