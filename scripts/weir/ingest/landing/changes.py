"""Compare the inbox with the log, to find the files that need landing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

from weir.ingest import readers
from weir.ingest.landing.content import may_be_growing, measure
from weir.ingest.landing.growth import Growth
from weir.ingest.landing.inbox import Arrival
from weir.ingest.landing.log import Delivery, name_of, place
from weir.ingest.landing.settings import Reader, Readers
from weir.state.files import checksum, file_state


@dataclass(frozen=True)
class Change:
    """An entry for the log, with the present state of the file that holds its content."""

    arrival: Arrival
    delivery: Delivery
    reader: Reader | None
    """None if its records stay as they were read."""
    joined: tuple[int, ...]
    """The runs of growing files that become one with its own."""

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
        self.by_name: dict[tuple[str, str], list[Delivery]] = defaultdict(list)
        self.growth = Growth()
        self.joined: dict[int, tuple[int, ...]] = {}
        for delivery in log:
            self._note(delivery)

    def _note(self, delivery: Delivery) -> None:
        self.by_name[delivery.feed, delivery.name].append(delivery)
        self.growth.note(delivery)

    def changes(self, arrivals: Iterable[Arrival], present: dict[str, Arrival]) -> Iterator[Change]:
        """`present` has every arrival, by its path."""
        for arrival in arrivals:
            entry, state = self.latest.get(arrival.path), _state(arrival)
            if not entry or (entry.file_state, entry.refusal) != (state, None) or entry.size is None:
                if not (entry := self._identify(arrival, entry, present)):
                    self.cut_short.append(arrival.path)
                    continue
                self.latest[arrival.path] = entry
                yield self._change(arrival, entry, state)
            elif entry.delivery_id in self.unread:
                yield self._change(arrival, entry, state)
            # A file that was gzipped after it landed can still be read again.
            for twin in self.by_name[entry.feed, entry.name]:
                if twin.delivery_id in self.unread and twin.content == entry.content != "":
                    has_own_file = twin.path in present and self.latest[twin.path].delivery_id == twin.delivery_id
                    if not has_own_file:
                        yield self._change(arrival, twin, state)

    def _change(self, arrival: Arrival, entry: Delivery, state: str) -> Change:
        is_unread = entry.delivery_id in self.unread or not entry.reader
        self.unread.discard(entry.delivery_id)
        reader = self.reading[entry.feed].of(entry.path) if is_unread else None
        return Change(
            arrival, replace(entry, file_state=state, refusal=None), reader, self.joined.get(entry.delivery_id, ())
        )

    def _identify(self, arrival: Arrival, last: Delivery | None, present: dict[str, Arrival]) -> Delivery | None:
        """The last delivery at the file's path if it has that content, or else a new one, unless it must wait."""
        feed, file, placed = arrival.contract.feed, arrival.file.path, place(arrival.contract, arrival.path)
        must_wait = self.waits and may_be_growing(file, self.reading[feed].of(arrival.path).settings.format)
        packed = checksum(file, or_empty=True) if readers.is_packed(file) else None
        if last and last.sha256 == packed and last.size is not None:
            return last
        originals = _originals(self.by_name[feed, name_of(arrival.path)])
        forerunners = self.growth.forerunners(arrival.contract, placed, originals)
        content = measure(arrival.file, forerunners.sizes)
        sha256 = content.sha256 if packed is None else packed
        if last and (last.sha256 == sha256 or last.content == content.sha256 != ""):
            return replace(last, content=content.sha256, size=content.size)
        if must_wait:
            return None
        versions, renamed = self.growth.sources(forerunners, content, lambda each: self._has_left(each, present))
        repacked = [each for each in originals if each.content == content.sha256 and each.path != arrival.path]
        longest = max([*versions, *renamed, *repacked], key=lambda each: each.size or 0, default=None)
        id = next(self.ids)
        self.joined[id] = tuple(each.grown_from for each in versions)
        delivery = Delivery(
            delivery_id=id,
            feed=feed,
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
            grown_from=longest.grown_from if longest else id,
            **placed,
        )
        self._note(delivery)
        return delivery

    def _has_left(self, delivery: Delivery, present: dict[str, Arrival]) -> bool:
        """A file that still lies there as it landed was not renamed."""
        if delivery.path not in present or self.latest[delivery.path].delivery_id != delivery.delivery_id:
            return True
        return delivery.landed_in != self.run and _state(present[delivery.path]) != delivery.file_state


def _originals(history: list[Delivery]) -> list[Delivery]:
    """A name's versions, without those that could not be opened or are only another one packed or unpacked."""
    first_paths: dict[str, str] = {}
    return [each for each in history if each.content and first_paths.setdefault(each.content, each.path) == each.path]


def _state(arrival: Arrival) -> str:
    return " ".join(file_state(file.path) for file in (arrival.file, arrival.sidecar) if file)
