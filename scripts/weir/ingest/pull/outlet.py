"""All that a source's module sees of weir."""

import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath
from uuid import uuid4

from weir.contracts import Contract
from weir.contracts.strict import Record
from weir.errors import WeirError
from weir.ingest.pull.journal import Entry, Journal
from weir.state.files import checksum, digest
from weir.state.home import Home

TIMEOUT_SECONDS = 30
"""For connecting, and for each wait on a source that has begun to answer."""


class UnavailableError(WeirError):
    """The source did not answer, and may if it is asked again."""


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable)):
        raise WeirError(f"The environment variable {variable} is not set. Set it where weir runs.")
    return value


class Outlet:
    """Write to drafts, then `commit` them with the position that they reach. What is not committed never happened."""

    def __init__(self, home: Home, contract: Contract, landed: Entry, discard: int = 0) -> None:
        """`discard` is the number of the last one that the feed must start again after."""
        self.home, self.contract, self.journal = home, contract, Journal(home, contract)
        self.notes: list[str] = []
        """Lines for the person who runs the pull."""
        self.delivered: list[str] = []
        self.waiting: list[str] = []
        """Files that have changed again at the source, and cannot be fetched until their last version has landed."""
        self._discard = discard
        self._source = digest(contract.settings.pull and contract.settings.pull.written())
        self._drafts: dict[str, Path] = {}
        self.journal.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        if old := contract.settings.renamed_from:
            self.journal.take_over(Journal(home, contract.model_copy(update={"feed": old})), self._source)
        self.journal.mend()
        for draft in self.journal.folder.glob("*.draft"):
            draft.unlink()
        *_, self._last = chain = self.journal.chain(landed)
        self._unlanded = {name for entry in chain[1:] for name in entry.files}
        self._serial = max(entry.serial for entry in (landed, *self.journal.entries()))

    @property
    def position(self) -> Record:
        """As last committed. It is empty at first, after a reset or a discard, and after an edit to the settings."""
        return self._last.position if self._goes_on else {}

    @property
    def _goes_on(self) -> bool:
        return (self._last.source, self._last.after_discard) == (self._source, self._discard)

    def draft(self, suffix: str) -> Path:
        """For rows. The file will be named after the time, and rank after every earlier one."""
        moment = _moment(self._next())
        return self._draft(f"{moment:%Y-%m-%d_%H%M%S_%f}{suffix}")

    def draft_named(self, name: str) -> Path | None:
        """For a file that keeps its name. None while an earlier one of that name has yet to land."""
        parts = name.split("/")
        if "\0" in name or {"", ".", ".."} & set(parts) or any(part.startswith(".") for part in parts):
            raise WeirError(f"The name {name!r} is hidden, or leads out of the inbox. Rename that file at the source.")
        return None if name in self._unlanded else self._draft(name)

    def commit(self, position: Record) -> None:
        """Deliver the drafts that were written. `position` is JSON, and must hold no secret."""
        drafts, self._drafts = {name: file for name, file in self._drafts.items() if file.exists()}, {}
        files = {name: checksum(file) for name, file in drafts.items()}
        if position == self.position and (not files or self._repeats(files)):
            for draft in drafts.values():
                draft.unlink()
            return
        entry = Entry(self._next(), self._last.serial, self._source, position, files, self._discard)
        self.journal.write(entry, drafts)
        self._last = entry
        self._unlanded |= files.keys()
        self.delivered += files

    def abandon(self) -> None:
        while self._drafts:
            self._drafts.popitem()[1].unlink(missing_ok=True)

    def _draft(self, name: str) -> Path:
        self._drafts[name] = self.journal.folder / f"{uuid4().hex}{PurePosixPath(name).suffix[:20]}.draft"
        return self._drafts[name]

    def _next(self) -> int:
        self._serial = max(self._serial + 1, time.time_ns() // 1000)
        return self._serial

    def _repeats(self, files: dict[str, str]) -> bool:
        """A whole table that is as it was earlier today is no news."""
        is_today = _moment(self._last.serial).date() == _moment(self._serial).date()
        is_same = list(files.values()) == list(self._last.files.values()) and self._goes_on
        return self.contract.settings.extract == "full" and is_today and is_same


def _moment(serial: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=serial)
