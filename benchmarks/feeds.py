"""A project of small daily feeds, with the contracts that `weir add` proposes."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import duckdb

from benchmarks.measuring import Run
from benchmarks.project import Project

FIRST_DAY, ROWS = date(2024, 1, 1), 200
KINDS = (
    "round(10 + hash(id, {n}) % 9000 / 100, 2) as amount_{n}",
    "['north', 'south', 'east', 'west'][1 + (hash(id, {n}) % 4)::int] as place_{n}",
    "1 + hash(id, {n}) % 500 as count_{n}",
)


@dataclass
class Feeds(Project):
    columns: int
    days: int = 3

    def start(self, feeds: int) -> Run:
        self.init()
        for number in range(feeds):
            self.add(f"feed_{number}")
        return self.run("weir", "run")

    def add(self, feed: str) -> Run:
        (self.folder / feed).mkdir()
        for day in range(self.days):
            self._write(self.folder / feed, feed, day)
        return self.run("weir", "add", feed, str(self.folder / feed), "--key", "id")

    def build(self, feed: str, *command: str) -> Run:
        run = self.run(*command)
        self.expect(feed, self.days * ROWS)
        return run

    def next_day(self, feed: str) -> Run:
        self._write(self.inbox(feed), feed, self.days)
        self.days += 1
        return self.build(feed, "weir", "run")

    def _write(self, folder: Path, feed: str, number: int) -> Path:
        day = FIRST_DAY + timedelta(number)
        values = ", ".join(KINDS[n % len(KINDS)].format(n=n) for n in range(self.columns - 2))
        rows = (
            f"select id, date '{day}' as day, {values} from range({number * ROWS}, {(number + 1) * ROWS}) as ids (id)"
        )
        duckdb.execute(f"copy ({rows}) to ?", [str(file := folder / f"{feed}_{day}.csv")])
        return file
