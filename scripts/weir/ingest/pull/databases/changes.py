"""Turn a table's changes into whole rows and delete markers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from weir.contracts.pull.databases import DELETED
from weir.ingest.pull.databases.pgoutput import UNCHANGED, Change, Row, SnapshotNeeded
from weir.ingest.pull.databases.pulled_rows import Key, PulledRows
from weir.ingest.pull.databases.tables import BATCH_BYTES, BATCH_ROWS, as_batch, write


@dataclass
class Drafts:
    """The files of one commit."""

    pulled: PulledRows
    names: list[str]
    zoned: list[int]
    files: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._key_places = [self.names.index(name) for name in self.pulled.key]

    def add(self, changes: Iterable[Change]) -> None:
        for batch in _batched(changes):
            for row in (row for change in batch for row in (change.old, change.new) if row):
                for place in self.zoned:
                    row[place] = (value := row[place]) and value.replace("+00", "Z")
            rows = as_batch([*self.names, DELETED], zip(*self._rows(batch), strict=True))
            write(file := self.pulled.outlet.draft(".parquet"), [rows])
            self.files.append(file)

    def _rows(self, changes: list[Change]) -> Iterator[Row]:
        lacking = {self._key(each.old or each.new) for each in changes if each.new and _lacks_values(each)}
        latest = self.pulled.latest(lacking, self.names, self.files) if lacking else {}
        for change in changes:
            before, new = self._key(change.old or change.new), change.new
            if new and UNCHANGED in new:
                new = _filled(new, change.old, latest.get(before))
            if not new or self._key(new) != before:
                marker = dict(zip(self._key_places, before, strict=True))
                yield [*map(marker.get, range(len(self.names))), "true"]
            if new:
                latest[self._key(new)] = new
                yield [*new, "false"]

    def _key(self, row: Row | None) -> Key:
        assert row
        return tuple(row[place] for place in self._key_places)


def marked(batch: pa.Table, names: list[str], is_deleted: bool) -> pa.Table:
    """With all these columns, and weir's own."""
    columns = [batch[name] if name in batch.column_names else pa.nulls(len(batch), pa.string()) for name in names]
    return pa.table([*columns, pa.repeat(str(is_deleted).lower(), len(batch))], names=[*names, DELETED])


def _batched(changes: Iterable[Change]) -> Iterator[list[Change]]:
    batch, size = [], 0
    for change in changes:
        batch.append(change)
        size += change.size
        if len(batch) >= BATCH_ROWS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _lacks_values(change: Change) -> bool:
    old, new = change.old, change.new or []
    return UNCHANGED in new and any(value is UNCHANGED and not (old and old[at]) for at, value in enumerate(new))


def _filled(new: Row, old: Row | None, latest: Row | None) -> Row:
    """A value that is large enough to be left out is never empty."""
    filled = []
    for place, value in enumerate(new):
        if value is UNCHANGED and not (
            value := next((row[place] for row in (old, latest) if row and row[place]), None)
        ):
            raise SnapshotNeeded("an update left out a large value that the feed does not have")
        filled.append(value)
    return filled
