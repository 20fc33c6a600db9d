"""Give an empty cell the value above it, in the columns that `fill_down` names."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from weir.ingest.readers.base import Batch
from weir.text.names import fold


def filled_down(batches: Iterable[Batch], names: Iterable[str]) -> Iterator[Batch]:
    """A malformed record may have opened a new group, so no value is carried past one."""
    wanted = set(map(fold, names))
    above: dict[int, pa.Array] = {}
    for batch in batches:
        columns = list(batch.columns)
        for index in (index for index, name in enumerate(batch.header) if fold(name) in wanted):
            is_record = batch.malformed.is_null()
            own = pc.if_else(pc.equal(pc.utf8_trim_whitespace(columns[index]), ""), None, columns[index])
            start = above.get(index, pa.array([""]))
            filled = pc.fill_null_forward(pa.concat_arrays([start, pc.if_else(is_record, own, "")]))
            columns[index], above[index] = pc.if_else(is_record, filled[1:], None), filled[-1:]
        yield replace(batch, columns=columns)
