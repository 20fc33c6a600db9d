"""What has been pulled for a feed, and where its source then stood.

Each entry is a file in the hidden folder `.pull` of the feed's inbox. Writing it is the one step that both delivers
its files and moves the position. Once those files have landed it moves to `raw._pulls`, so a warehouse that is
restored from a backup takes its positions back with it.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.strict import Record
from weir.state import warehouse
from weir.state.files import backdate, sync, write_atomically
from weir.state.home import PULLS, Home
from weir.state.permissions import close


@dataclass(frozen=True)
class Entry:
    serial: int = 0
    """When it was written, in microseconds. It never falls, whatever the clock does."""
    follows: int = 0
    source: str = ""
    """A hash of the settings that the position is true for."""
    position: Record = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each, by its path below the feed's folder."""
    after_discard: int = 0
    """The number of the discard that the feed had last started again after."""


class Journal:
    def __init__(self, home: Home, contract: Contract) -> None:
        self.feed, self.inbox = contract.feed, home.inbox / (contract.settings.folder or contract.feed)
        self.folder = self.inbox / PULLS
        self.failure = self.folder / "failure.txt"
        """Why the last pull failed, if it did."""

    def entries(self) -> list[Entry]:
        return [Entry(**json.loads(file.read_bytes())) for file in sorted(self.folder.glob("[0-9]*.json"))]

    def chain(self, landed: Entry) -> list[Entry]:
        """The last entry that has landed, and those that follow on from it. What a lost file held is pulled again."""
        chain = [landed]
        for entry in self.entries():
            chain += [entry] * (entry.follows == chain[-1].serial and all(map(Path.exists, self.paths(entry))))
        return chain

    def write(self, entry: Entry, drafts: dict[str, Path]) -> None:
        for number, name in enumerate(entry.files):
            close(drafts[name])
            sync(drafts[name].replace(self._ready(entry, number)))
        write_atomically(self.file_of(entry), json.dumps(asdict(entry)), durably=True)
        sync(self.inbox, self.inbox.parent)
        self._deliver(entry)

    def mend(self) -> None:
        """Deliver the files of an entry that was written just before a crash."""
        for entry in self.entries():
            self._deliver(entry)

    def take_over(self, old: "Journal", source: str) -> None:
        """After a rename, bring along what was pulled from this source under the old name and has yet to go."""
        if old.folder == self.folder:
            return
        for entry in (each for each in old.entries() if each.source == source):
            old._deliver(entry)
            for file, place in zip(old.paths(entry), self.paths(entry), strict=True):
                if file.exists() and not place.exists():
                    place.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(file, place)
            shutil.move(old.file_of(entry), self.file_of(entry))

    def paths(self, entry: Entry) -> list[Path]:
        return [self.inbox / name for name in entry.files]

    def file_of(self, entry: Entry) -> Path:
        return self.folder / f"{entry.serial}.json"

    def _deliver(self, entry: Entry) -> None:
        for number, name in enumerate(entry.files):
            with suppress(FileNotFoundError):  # It has been delivered, perhaps just now by a build.
                backdate(ready := self._ready(entry, number))
                (self.inbox / name).parent.mkdir(parents=True, exist_ok=True)
                ready.replace(self.inbox / name)

    def _ready(self, entry: Entry, number: int) -> Path:
        return self.folder / f"{entry.serial}-{number}.draft"


def landed(connection: Connection) -> dict[str, Entry]:
    """By feed, the last entry whose files are all in the warehouse."""
    if not warehouse.has_table(connection, "raw._pulls"):
        return {}
    rows = connection.execute("select feed, entry from raw._pulls").fetchall()
    return {feed: Entry(**json.loads(entry)) for feed, entry in rows}


def store(connection: Connection, feed: str, entry: Entry) -> None:
    with warehouse.transaction(connection):
        connection.execute("delete from raw._pulls where feed = ?", [feed])
        connection.execute("insert into raw._pulls values (?, ?)", [feed, json.dumps(asdict(entry))])
