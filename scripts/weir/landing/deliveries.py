"""Land each new file in a transaction of its own, and log it in `raw._deliveries`."""

import hashlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection
from tqdm import tqdm

from weir import readers, warehouse
from weir.contracts import Contract
from weir.contracts.patterns import match
from weir.files import file_state
from weir.landing import controls, raw
from weir.landing.inbox import Arrival, Survey, survey
from weir.names import fold


@dataclass(frozen=True)
class Delivery:
    """A row of `raw._deliveries`."""

    delivery_id: int
    feed: str
    path: str
    revision: int
    sha256: str
    batch_date: date | None
    records: int
    refusal: str | None
    reader: str
    file_state: str
    landed_in: int
    landed_at: datetime


class StillChangingError(Exception):
    """The sender was still writing the file while it was read."""


def land(connection: Connection, inbox: Path, contracts: list[Contract], project: Path, run: int) -> Survey:
    settings = {contract.feed: read_settings(contract, project) for contract in contracts}
    for contract in contracts:
        # A file that was read, then refused under other settings, stands again once they are put back.
        connection.execute(
            "update raw._deliveries set refusal = null, file_state = '' "
            "where refusal is not null and feed = ? and reader = ?",
            [contract.feed, _describe(settings[contract.feed], contract)],
        )
    _date_deliveries(connection, contracts)
    log = connection.execute("select * from raw._deliveries order by revision").fetchall()
    latest = {delivery.path: delivery for delivery in (Delivery(*row) for row in log)}
    found = survey(inbox, contracts)
    for arrival in tqdm(found.arrivals, desc="Landing", unit="file", delay=2, disable=None, leave=False):
        try:
            _land(connection, arrival, settings[arrival.contract.feed], latest.get(arrival.path), run)
        except StillChangingError:
            found.unfinished.append(arrival.path)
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


def _date_deliveries(connection: Connection, contracts: list[Contract]) -> None:
    """A batch date follows the contract's pattern. A path that no pattern fits any more keeps its date."""
    patterns = {contract.feed: contract.settings.files for contract in contracts}
    log = connection.execute("select distinct feed, path, batch_date from raw._deliveries").fetchall()
    for feed, path, batch_date in log:
        matched = match(patterns.get(feed, []), path.partition("/")[2])
        if matched and matched.batch_date != batch_date:
            connection.execute("update raw._deliveries set batch_date = ? where path = ?", [matched.batch_date, path])


def _land(
    connection: Connection, arrival: Arrival, settings: readers.Settings, last: Delivery | None, run: int
) -> None:
    reader, state = _describe(settings, arrival.contract), _state(arrival)
    if last and (last.reader, last.file_state, last.refusal) == (reader, state, None):
        return
    sha256 = checksum(arrival.file)
    known = last if last and last.sha256 == sha256 else _new_delivery(connection, arrival, sha256, last, run)
    delivery = replace(known, file_state=state, refusal=None)
    try:
        with warehouse.transaction(connection):
            if known.reader != reader:
                if known.reader:
                    _forget(connection, arrival, known)
                records = _copy(connection, arrival, settings, known.delivery_id)
                delivery = replace(delivery, records=records, reader=reader, landed_in=run)
            if arrival.sidecar:
                controls.store(connection, known.delivery_id, controls.read_sidecar(arrival.sidecar))
            _log(connection, arrival, delivery)
    except (readers.UnreadableError, OSError) as error:
        cause = f"cannot be opened: {error.strerror}" if isinstance(error, OSError) else str(error)
        with warehouse.transaction(connection):
            _log(connection, arrival, replace(known, file_state=state, refusal=cause))


def _new_delivery(connection: Connection, arrival: Arrival, sha256: str, last: Delivery | None, run: int) -> Delivery:
    return Delivery(
        delivery_id=warehouse.value(connection, "select coalesce(max(delivery_id), 0) + 1 from raw._deliveries"),
        feed=arrival.contract.feed,
        path=arrival.path,
        revision=last.revision + 1 if last else 1,
        sha256=sha256,
        batch_date=arrival.batch_date,
        records=0,
        refusal=None,
        reader="",
        file_state="",
        landed_in=run,
        landed_at=datetime.now(UTC).replace(tzinfo=None),
    )


def _copy(connection: Connection, arrival: Arrival, settings: readers.Settings, delivery_id: int) -> int:
    batches = _with_progress(readers.read(arrival.file, settings), arrival.path)
    contents = raw.append(connection, arrival.contract.relations["raw"], delivery_id, batches)
    headers = [(delivery_id, position, name, fold(name)) for position, name in enumerate(contents.headers, 1)]
    warehouse.insert(connection, "raw._headers", headers)
    if contents.trailer and (control := arrival.contract.settings.control):
        controls.store(connection, delivery_id, dict(zip(control.fields, contents.trailer, strict=False)))
    return contents.records


def _with_progress(batches: Iterator[readers.Batch], path: str) -> Iterator[readers.Batch]:
    with tqdm(desc=path, unit=" records", unit_scale=True, delay=2, disable=None, leave=False) as progress:
        for batch in batches:
            yield batch
            progress.update(len(batch.malformed))


def _forget(connection: Connection, arrival: Arrival, delivery: Delivery) -> None:
    """Clear the way for reading the same bytes again, with other settings."""
    identity = [delivery.delivery_id]
    connection.execute(f"delete from {arrival.contract.relations['raw']} where _delivery_id = ?", identity)
    connection.execute("delete from raw._headers where delivery_id = ?", identity)


def _log(connection: Connection, arrival: Arrival, delivery: Delivery) -> None:
    if _state(arrival) != delivery.file_state:
        raise StillChangingError
    connection.execute("delete from raw._deliveries where delivery_id = ?", [delivery.delivery_id])
    warehouse.insert(connection, "raw._deliveries", [astuple(delivery)])


def _describe(settings: readers.Settings, contract: Contract) -> str:
    """The settings that decide what text a file gives. Column names only help to find its header."""
    described = {name: value for name, value in vars(settings).items() if value and name != "columns"}
    if settings.descriptor:
        described["descriptor"] = checksum(settings.descriptor)
    if settings.trailer and contract.settings.control:
        described["fields"] = contract.settings.control.fields
    return str(described)


def _state(arrival: Arrival) -> str:
    return " ".join(file_state(file) for file in (arrival.file, arrival.sidecar) if file)


def checksum(file: Path) -> str:
    """Empty for a file that cannot be opened; reading it then gives the cause."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""
