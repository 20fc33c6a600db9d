"""Compare the inbox with the log, to find the files that need landing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

from weir.ingest import readers
from weir.ingest.landing.content import Content, may_be_growing, measure, unpacked_name
from weir.ingest.landing.inbox import Arrival
from weir.ingest.landing.log import Delivery, place
from weir.ingest.landing.settings import Reader, Readers
from weir.state.files import checksum, file_state


@dataclass(frozen=True)
class Change:
    """An entry for the log, with the present state of the file that holds its content."""

    arrival: Arrival
    delivery: Delivery
    reader: Reader | None
    """None if its records stay as they were read."""

    @property
    def size(self) -> int:
        return self.delivery.size or 0

    def is_outdated(self) -> bool:
        return _state(self.arrival) != self.delivery.file_state


class Comparison:
    def __init__(
        self, log: list[Delivery], reading: dict[str, Readers], unread: set[int], run: int, waits: bool
    ) -> None:
        """`unread` are the deliveries to be read if a file still has their content."""
        self.reading, self.unread, self.run, self.waits = reading, unread, run, waits
        self.cut_short: list[str] = []
        """The paths that are left for the next build, if it `waits` for files that may be growing."""
        self.now = datetime.now(UTC).replace(tzinfo=None)
        self.ids = count(max((delivery.delivery_id for delivery in log), default=0) + 1)
        self.latest = {delivery.path: delivery for delivery in log}
        self.by_name: dict[str, list[Delivery]] = defaultdict(list)
        for delivery in log:
            self.by_name[unpacked_name(delivery.path)].append(delivery)

    def changes(self, arrivals: Iterable[Arrival], present: set[str]) -> Iterator[Change]:
        """`present` has the path of every arrival."""
        for arrival in arrivals:
            entry, state = self.latest.get(arrival.path), _state(arrival)
            if not entry or (entry.file_state, entry.refusal) != (state, None) or entry.size is None:
                if not (entry := self._identify(arrival, entry)):
                    self.cut_short.append(arrival.path)
                    continue
                self.latest[arrival.path] = entry
                yield self._change(arrival, entry, state)
            elif entry.delivery_id in self.unread:
                yield self._change(arrival, entry, state)
            # A file that was gzipped after it landed can still be read again.
            for twin in self.by_name[unpacked_name(arrival.path)]:
                if twin.delivery_id in self.unread and twin.content == entry.content != "":
                    has_own_file = twin.path in present and self.latest[twin.path].delivery_id == twin.delivery_id
                    if not has_own_file:
                        yield self._change(arrival, twin, state)

    def _change(self, arrival: Arrival, entry: Delivery, state: str) -> Change:
        is_unread = entry.delivery_id in self.unread or not entry.reader
        self.unread.discard(entry.delivery_id)
        reader = self.reading[entry.feed].of(entry.path) if is_unread else None
        return Change(arrival, replace(entry, file_state=state, refusal=None), reader)

    def _identify(self, arrival: Arrival, last: Delivery | None) -> Delivery | None:
        """The last delivery at the file's path if it has that content, or else a new one, unless it must wait."""
        format = self.reading[arrival.contract.feed].of(arrival.path).settings.format
        must_wait = self.waits and may_be_growing(arrival.file, format)
        packed = checksum(arrival.file, or_empty=True) if readers.is_packed(arrival.file) else None
        if last and last.sha256 == packed and last.size is not None:
            return last
        history = self.by_name[unpacked_name(arrival.path)]
        originals = _originals(history)
        previous = originals[-1] if originals else None
        content = measure(arrival.file, previous.size if previous else None)
        sha256 = content.sha256 if packed is None else packed
        if last and (last.sha256 == sha256 or last.content == content.sha256 != ""):
            return replace(last, content=content.sha256, size=content.size)
        if must_wait:
            return None
        id = next(self.ids)
        history.append(
            Delivery(
                delivery_id=id,
                feed=arrival.contract.feed,
                path=arrival.path,
                revision=last.revision + 1 if last else 1,
                sha256=sha256,
                records=0,
                refusal=None,
                reader="",
                file_state="",
                landed_in=self.run,
                landed_at=self.now,
                content=content.sha256,
                size=content.size,
                grown_from=_grown_from(arrival.path, content, originals) or id,
                **place(arrival.contract, arrival.path),
            )
        )
        return history[-1]


def _originals(history: list[Delivery]) -> list[Delivery]:
    """A name's versions, without those that could not be opened or are only another one packed or unpacked."""
    first_paths: dict[str, str] = {}
    return [each for each in history if each.content and first_paths.setdefault(each.content, each.path) == each.path]


def _grown_from(path: str, content: Content, originals: list[Delivery]) -> int | None:
    if originals and originals[-1].content == content.beginning:
        return originals[-1].grown_from
    return next((each.grown_from for each in originals if each.content == content.sha256 and each.path != path), None)


def _state(arrival: Arrival) -> str:
    return " ".join(file_state(file) for file in (arrival.file, arrival.sidecar) if file)
