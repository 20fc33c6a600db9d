"""The work folder: generated files, made once, and inboxes that link to them."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from benchmarks import data


@dataclass(frozen=True)
class Day:
    number: int
    rows: int
    first_day: date = data.FIRST_DAY
    random_ids: bool = False


@dataclass(frozen=True)
class Workspace:
    root: Path

    def fresh(self, name: str) -> Path:
        folder = self.root / name
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        return folder

    def fill(self, inbox: Path, days: Iterable[Day]) -> Path:
        """Start an inbox with the dimensions and these days."""
        data.write_dimensions(inbox)
        for day in days:
            self.deliver(inbox, day)
        return inbox

    def deliver(self, inbox: Path, day: Day) -> None:
        folder = self.root / "data" / f"{day.first_day}_{day.number}_{day.rows}_{day.random_ids}"
        if not folder.exists():
            written = data.write_day(self.fresh("draft"), day.number, day.rows, day.first_day, day.random_ids)
            folder.parent.mkdir(exist_ok=True)
            written.parent.rename(folder)
        [file] = folder.iterdir()
        (inbox / "transactions").mkdir(exist_ok=True)
        # A hard link would move the file's ctime, and weir would read it again in every other inbox.
        (inbox / "transactions" / file.name).symlink_to(file)
