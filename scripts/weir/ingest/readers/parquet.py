"""Parquet."""

import os
from collections.abc import Iterator
from typing import IO

import pyarrow.parquet as pq

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings
from weir.ingest.readers.columnar import as_text


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    size = stream.seek(0, os.SEEK_END)
    # Read as nanoseconds, Spark's timestamps wrap around outside the years 1677 to 2262.
    file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us", page_checksum_verification=True, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    limits.check_unpacked(sum(group.total_byte_size for group in groups), size)
    limits.check_columns(file.metadata.num_columns)
    batches = file.iter_batches(limits.BATCH_ROWS, use_threads=False)
    return as_text(file.schema_arrow, batches, settings)
