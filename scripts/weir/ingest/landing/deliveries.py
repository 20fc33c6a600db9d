"""Land new files and log them in `raw._deliveries`. A file's rows and its log entry are one transaction."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace
from itertools import groupby
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection
from tqdm import tqdm

from weir.contracts import Contract
from weir.contracts.patterns import match
from weir.ingest import readers
from weir.ingest.landing import controls, raw
from weir.ingest.landing.changes import Change, Delivery, describe_reader, find_changes
from weir.ingest.landing.inbox import Survey, survey
from weir.state import warehouse
from weir.text.names import fold

LOAD_BYTES = 64 * 2**20
"""Small files share a transaction up to this size, since a commit costs more than reading one."""


class StillChangingError(Exception):
    """The sender was still writing the file while it was read."""


def land(connection: Connection, inbox: Path, contracts: list[Contract], project: Path, run: int) -> Survey:
    settings = {contract.feed: read_settings(contract, project) for contract in contracts}
    for contract in contracts:
        # A file that was read, then refused under other settings, stands again once they are put back.
        connection.execute(
            "update raw._deliveries set refusal = null, file_state = '' "
            "where refusal is not null and feed = ? and reader = ?",
            [contract.feed, describe_reader(settings[contract.feed], contract)],
        )
    log = connection.execute("select * from raw._deliveries order by revision").fetchall()
    found = survey(inbox, contracts)
    arrivals = tqdm(found.arrivals, desc="Landing", unit="file", delay=2, disable=None, leave=False)
    for load in _loads(find_changes(arrivals, settings, [Delivery(*row) for row in log], run)):
        found.unfinished += _land(connection, load, run)
    _place_deliveries(connection, contracts)
    return found


def read_settings(contract: Contract, project: Path) -> readers.Settings:
    feed = contract.settings
    return readers.Settings(
        format=feed.format,
        encoding=feed.encoding,
        separator=feed.separator,
        decimal=feed.decimal or ".",
        column_decimals={
            fold(name): mark
            for column in contract.columns
            if (mark := column.settings.decimal) and mark != (feed.decimal or ".")
            for name in (column.name, *column.settings.aliases)
        },
        sheet=feed.sheet,
        records=feed.records,
        descriptor=project / feed.descriptor if feed.descriptor else None,
        message=feed.message,
        trailer=feed.control.trailer if feed.control else None,
        columns=tuple(contract.headers),
    )


def _place_deliveries(connection: Connection, contracts: list[Contract]) -> None:
    """What a path says follows the contract's pattern. A path that no pattern fits any more keeps what it had."""
    by_feed, moved = {contract.feed: contract for contract in contracts}, []
    log = "select distinct feed, path, batch_date, sequence, edition, stem, path_values from raw._deliveries"
    for feed, path, *logged in connection.execute(log).fetchall():
        if feed in by_feed and (found := match(by_feed[feed].settings.files, path.partition("/")[2])):
            values = "/".join(found.values[name] for name in by_feed[feed].path_columns)
            if logged != (place := [found.batch_date, found.sequence, found.edition, found.stem, values]):
                moved.append([path, *place])
    if moved:
        update = """
            update raw._deliveries set batch_date = b, sequence = c, edition = d, stem = e, path_values = f
            from (select unnest(?) a, unnest(?::date[]) b, unnest(?) c, unnest(?) d, unnest(?) e, unnest(?) f) where path = a
        """
        connection.execute(update, [list(column) for column in zip(*moved, strict=True)])


def _loads(changes: Iterable[Change]) -> Iterator[list[Change]]:
    """Runs of one feed's files."""
    for _, of_feed in groupby(changes, key=lambda change: change.delivery.feed):
        load, size = [], 0
        for change in of_feed:
            load.append(change)
            size += change.size
            if size >= LOAD_BYTES:
                yield load
                load, size = [], 0
        if load:
            yield load


def _land(connection: Connection, load: list[Change], run: int) -> list[str]:
    """Give the paths of the files that were still changing. If any file fails, each is landed alone."""
    try:
        with warehouse.transaction(connection):
            _log(connection, _copy(connection, load, run))
    except (readers.UnreadableError, OSError, StillChangingError) as error:
        if len(load) > 1:
            return [path for change in load for path in _land(connection, [change], run)]
        [change] = load
        if isinstance(error, StillChangingError) or change.is_outdated():
            return [change.arrival.path]
        cause = f"cannot be opened: {error.strerror}" if isinstance(error, OSError) else str(error)
        with warehouse.transaction(connection):
            _log(connection, [replace(change.delivery, refusal=cause)])
    return []


def _copy(connection: Connection, load: list[Change], run: int) -> list[Delivery]:
    """Store what the files hold, and give their entries for the log."""
    contract = load[0].arrival.contract
    table, control = contract.relations["raw"], contract.settings.control
    unread = {change.delivery.delivery_id: change for change in load if change.delivery.reader != change.reader}
    # The same bytes are read again when their settings change.
    for id in (id for id, change in unread.items() if change.delivery.reader):
        connection.execute(f"delete from {table} where _delivery_id = ?", [id])
        connection.execute("delete from raw._headers where delivery_id = ?", [id])
    copied = raw.append(connection, table, {id: _read(change) for id, change in unread.items()})
    headers = [(id, at, name, fold(name)) for id, file in copied.items() for at, name in enumerate(file.headers, 1)]
    warehouse.insert(connection, "raw._headers", headers)

    entries = []
    for change in load:
        entry = change.delivery
        if contents := copied.get(entry.delivery_id):
            entry = replace(entry, records=contents.records, reader=change.reader, landed_in=run)
            if contents.trailer and control:
                controls.store(connection, entry.delivery_id, dict(zip(control.fields, contents.trailer, strict=False)))
        if change.arrival.sidecar:
            controls.store(connection, entry.delivery_id, controls.read_sidecar(change.arrival.sidecar))
        if change.is_outdated():
            raise StillChangingError
        entries.append(entry)
    return entries


def _read(change: Change) -> Iterator[readers.Batch]:
    with tqdm(desc=change.arrival.path, unit=" records", unit_scale=True, delay=2, disable=None, leave=False) as bar:
        for batch in readers.read(change.arrival.file, change.settings):
            yield batch
            bar.update(len(batch.malformed))


def _log(connection: Connection, entries: list[Delivery]) -> None:
    ids = [entry.delivery_id for entry in entries]
    connection.execute("delete from raw._deliveries where delivery_id in (select unnest(?))", [ids])
    warehouse.insert(connection, "raw._deliveries", [astuple(entry) for entry in entries])
