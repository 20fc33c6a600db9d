"""ORC, a stripe at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
from pyarrow import orc

from weir.readers import limits
from weir.readers.base import Batch, Settings, UnreadableError
from weir.readers.columnar import as_text


def read(stream: IO[bytes], settings: Settings) -> Iterator[Batch]:
    file = orc.ORCFile(stream)
    try:
        schema = file.schema
    except pa.ArrowNotImplementedError:
        raise UnreadableError("The ORC file is not a table of named columns. Ask for one that is.") from None
    stripes = map(file.read_stripe, range(file.nstripes))
    batches = (
        stripe.slice(start, limits.BATCH_ROWS)
        for stripe in stripes
        for start in range(0, len(stripe), limits.BATCH_ROWS)
    )
    return as_text(schema, batches, settings.decimal)
