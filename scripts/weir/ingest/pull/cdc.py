"""Change data capture from PostgreSQL: a snapshot of a table, and then its changes.

The slot moves only to a position that is committed, and does not wait for the files to land. Should they be lost, the
position falls behind the slot. That, like every other break in the changes, is mended by a new snapshot.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain

from weir.contracts.pull.databases import DELETED, Cdc
from weir.errors import WeirError
from weir.ingest.pull.databases import tables
from weir.ingest.pull.databases.changes import Drafts, marked
from weir.ingest.pull.databases.pgoutput import Decoder, SnapshotNeeded
from weir.ingest.pull.databases.postgres import PostgresTable, connected, reading
from weir.ingest.pull.databases.pulled_rows import PulledRows
from weir.ingest.pull.databases.slot import Shape, Slot
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import Outlet, UnavailableError
from weir.text.names import fold

MESSAGES_A_COMMIT = 200_000
LAGGING_BYTES = 1 << 30
IDLE_BYTES = 16 << 20
"""While the table does not change, the slot moves only in steps of this much log, each of which is a journal entry."""


def pull(source: Cdc, outlet: Outlet) -> None:
    with _locked(source) as slot:
        if (state := slot.state()) and state.held > LAGGING_BYTES:
            outlet.notes.append(
                f"the slot {source.slot} was keeping {state.held / 1e9:.1f} GB of log on the server's disk. "
                f"Pull more often, or drop it: weir pull {outlet.contract.feed} --reset"
            )
        # Taken first, so that the shape is no older than any change that is read.
        end = slot.end_of_log()
        shape = _published(slot, outlet)
        pulled = PulledRows(outlet, shape.key)
        if outlet.position:
            try:
                return _follow(slot, shape, pulled, end)
            except SnapshotNeeded as reason:
                outlet.abandon()
                outlet.notes.append(
                    f"{reason}, so it is read whole. Versions since the last pull are not in its history."
                )
        return _snapshot(slot, shape, pulled)


def reset(source: Cdc, outlet: Outlet) -> None:
    with _locked(source) as slot:
        slot.drop()
        slot.unpublish()


def describe(source: Cdc) -> Described:
    with connected(source) as connection, reading(connection, source):
        shape = Slot(connection, source).shape()
        columns = [each for each in PostgresTable(connection, source.table).columns() if each.name in shape.names]
    return tables.described([*columns, tables.Column(DELETED, "boolean")], {"key": shape.key, "deleted_when": DELETED})


@contextmanager
def _locked(source: Cdc) -> Iterator[Slot]:
    with connected(source) as connection:
        (slot := Slot(connection, source)).lock()
        yield slot


def _published(slot: Slot, outlet: Outlet) -> Shape:
    contract, table = outlet.contract, slot.source.table
    try:
        shape = slot.shape()
    except WeirError:
        slot.unpublish()  # A table that has lost its key takes no updates while it is published.
        raise
    if fold(DELETED) in map(fold, shape.names):
        raise WeirError(f"{table} has a column named like {DELETED}, which cdc adds. Pull it with type: sql.")
    if DELETED not in contract.by_name or contract.by_name[DELETED].kind != "boolean":
        raise WeirError(f"Add this column to {contract.file}: {{name: {DELETED}, data_type: boolean}}")
    if set(tables.key_among(shape.names, contract)) != set(shape.key):
        raise WeirError(f"The deletions of {table} come by {', '.join(shape.key)}. Make that the contract's key.")
    slot.publish()
    return slot.shape()


def _follow(slot: Slot, shape: Shape, pulled: PulledRows, end: int) -> None:
    outlet, state = pulled.outlet, slot.state()
    start = outlet.position["lsn"]
    if not state or state.is_lost:
        raise SnapshotNeeded(f"the server has lost the slot {slot.source.slot}")
    if not state.confirmed <= start <= end:
        raise SnapshotNeeded("the feed and its slot are at odds, as after a restore, or if two feeds share one slot")
    if shape.form != outlet.position["form"]:
        raise SnapshotNeeded("the table was truncated, altered or replaced, or its publication changed")
    if state.confirmed < start:  # A crash of either side undoes an advance.
        slot.advance(start)
    while start < end:
        decoder = Decoder(shape.oid, shape.names)
        with reading(slot.connection, slot.source):
            table = PostgresTable(slot.connection, slot.source.table)
            drafts = Drafts(pulled, shape.names, [at for at, name in enumerate(shape.names) if table.is_zoned(name)])
            with closing(slot.peek(end, MESSAGES_A_COMMIT)) as messages:
                drafts.add(decoder.changes(messages))
        reached = decoder.reached if decoder.messages >= MESSAGES_A_COMMIT else max(decoder.reached, end)
        if reached >= end and not drafts.files and reached - start < IDLE_BYTES:
            return
        outlet.commit({"form": shape.form, "lsn": reached})
        slot.advance(start := reached)


def _snapshot(slot: Slot, shape: Shape, pulled: PulledRows) -> None:
    outlet, connection = pulled.outlet, slot.connection
    # The markers rank first, so that a key which is only spelled another way stays.
    markers, rows = outlet.draft(".parquet"), outlet.draft(".parquet")
    with slot.made_anew() as (start, snapshot):
        with reading(connection, slot.source, snapshot):
            # The changes obey no row policy. This fails where one would hide rows.
            connection.execute("set local row_security = off")
            with closing(PostgresTable(connection, slot.source.table).rows()) as batches:
                tables.write(rows, (marked(batch, shape.names, False) for batch in batches))
        if slot.shape() != shape:
            raise UnavailableError(f"{slot.source.table} was truncated or altered while it was read.")
        gone = (marked(batch, shape.names, True) for batch in pulled.keys_absent_from(rows))
        if (first := next(gone, None)) is not None:
            tables.write(markers, chain([first], gone))
        outlet.commit({"form": shape.form, "lsn": start})
