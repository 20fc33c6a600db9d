"""Keep every feed's source pulled, each in a thread of its own, so that a slow one holds up no other."""

import time
from dataclasses import dataclass, field
from threading import Thread

from weir.contracts import Contract
from weir.contracts.pull.databases import Cdc
from weir.contracts.pull.streams import Stream
from weir.ingest.pull import pulling
from weir.ingest.pull.outlet import Outlet
from weir.state.files import write_atomically
from weir.state.home import Home
from weir.watch.webhooks import Webhooks

PATIENCE_SECONDS = 2
"""A cycle waits so long for its pulls. What one brings after that is for a later cycle."""
LONGEST_REST_SECONDS = 60
BUILD_WAIT_SECONDS = 5
"""A store whose file waits for a build is asked again so soon."""


@dataclass
class Feed:
    contract: Contract
    thread: Thread = field(default_factory=Thread)
    due_at: float = 0
    failures: int = 0
    remarks: list[str] = field(default_factory=list)


class Sources:
    def __init__(self, home: Home, every: float) -> None:
        self._home, self._every = home, every
        self._feeds: dict[str, Feed] = {}
        self._webhooks = Webhooks(home)

    def follow(self, contracts: list[Contract]) -> None:
        earlier = self._feeds
        self._feeds = {each.feed: earlier.get(each.feed) or Feed(each) for each in contracts if each.settings.pull}
        for contract in (each for each in contracts if each.feed in self._feeds):
            self._feeds[contract.feed].contract, self._feeds[contract.feed].due_at = contract, 0
        self._webhooks.follow(contracts)

    def pull(self) -> None:
        due = [feed for feed in self._feeds.values() if not feed.thread.is_alive() and feed.due_at <= time.monotonic()]
        self._webhooks.listen()
        for feed, outlet in zip(due, pulling.outlets(self._home, [feed.contract for feed in due]), strict=True):
            feed.thread = Thread(target=self._pull, args=(feed, outlet), daemon=True)
            feed.thread.start()
        _wait_for([feed for feed in due if not feed.failures])

    def remarks(self) -> list[str]:
        """What each feed's last pull had to say."""
        return [remark for feed in self._feeds.values() for remark in feed.remarks]

    def close(self) -> None:
        """A pull that is cut off has lost nothing."""
        self._webhooks.close()
        _wait_for(list(self._feeds.values()))

    def _pull(self, feed: Feed, outlet: Outlet) -> None:
        name, source = outlet.contract.feed, outlet.contract.settings.pull
        try:
            if problem := self._webhooks.problems.get(name):
                write_atomically(outlet.journal.failure, problem)
            else:
                problem = pulling.pull(outlet)
        except OSError as error:
            problem = f"{name} could not be pulled. {error}"
        feed.failures = feed.failures + 1 if problem else 0
        rest = 0 if isinstance(source, Stream | Cdc) else self._every
        rest = min(rest, BUILD_WAIT_SECONDS) if outlet.waiting else rest
        feed.due_at = time.monotonic() + max(rest, min(5 * feed.failures, LONGEST_REST_SECONDS))
        feed.remarks = [*(f"Warning: {name}: {note}" for note in outlet.notes), *filter(None, [problem])]


def _wait_for(feeds: list[Feed]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    for feed in feeds:
        if feed.thread.is_alive():
            feed.thread.join(max(deadline - time.monotonic(), 0))
