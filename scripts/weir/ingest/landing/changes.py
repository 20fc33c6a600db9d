"""Compare the inbox with the log in `raw._deliveries`, to find the files that need landing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from itertools import count

from weir.contracts import Contract
from weir.ingest import readers
from weir.ingest.landing.inbox import Arrival
from weir.state.files import checksum, file_state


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
    content: str
    size: int | None
    grown_from: int
    sequence: str = ""
    edition: str = ""
    stem: str = ""
    path_values: str = ""


@dataclass(frozen=True)
class Change:
    """A file that differs from what the log says of its path."""

    arrival: Arrival
    settings: readers.Settings
    reader: str
    delivery: Delivery
    """Its bytes as last read, with the file's present state. New bytes have no reader yet."""

    @property
    def size(self) -> int:
        return self.arrival.file.stat().st_size if self.arrival.file.is_file() else 0

    def is_outdated(self) -> bool:
        return _state(self.arrival) != self.delivery.file_state


def find_changes(
    arrivals: Iterable[Arrival], settings: dict[str, readers.Settings], log: list[Delivery], run: int
) -> Iterator[Change]:
    latest = {delivery.path: delivery for delivery in log}
    ids = count(max((delivery.delivery_id for delivery in log), default=0) + 1)
    for arrival in arrivals:
        last, reading = latest.get(arrival.path), settings[arrival.contract.feed]
        reader, state = describe_reader(reading, arrival.contract), _state(arrival)
        if last and (last.reader, last.file_state, last.refusal) == (reader, state, None):
            continue
        sha256 = checksum(arrival.file, or_empty=True)
        known = last if last and last.sha256 == sha256 else _new_delivery(next(ids), arrival, sha256, last, run)
        yield Change(arrival, reading, reader, replace(known, file_state=state, refusal=None))


def _new_delivery(delivery_id: int, arrival: Arrival, sha256: str, last: Delivery | None, run: int) -> Delivery:
    return Delivery(
        delivery_id=delivery_id,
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
        content=sha256,
        size=None,
        grown_from=delivery_id,
    )


def describe_reader(settings: readers.Settings, contract: Contract) -> str:
    """The settings that decide what text a file gives. Column names only help to find its header."""
    described = {name: value for name, value in vars(settings).items() if value and name != "columns"}
    if settings.descriptor:
        described["descriptor"] = checksum(settings.descriptor, or_empty=True)
    if settings.trailer and contract.settings.control:
        described["fields"] = contract.settings.control.fields
    return str(described)


def _state(arrival: Arrival) -> str:
    return " ".join(file_state(file) for file in (arrival.file, arrival.sidecar) if file)
