"""The sizes of one run of the benchmark, and the measurements that several scenarios share, each taken once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from pathlib import Path

from benchmarks.builds import BUILD, Weir
from benchmarks.measuring import Series
from benchmarks.peers import run_script
from benchmarks.workspace import Day

# In a smaller file, chance alone could break the limit of 5% rejects.
FEWEST_ROWS = 300
# 3,000 days from here end before the contract stops taking files without a channel.
EARLY = date(2017, 1, 1)


@dataclass
class Bench:
    weir: Weir
    scale: float
    runs: int

    def scaled(self, at_full_size: int, least: int) -> int:
        return max(least, round(at_full_size * self.scale))

    def rows(self, at_full_size: int) -> int:
        return self.scaled(at_full_size, FEWEST_ROWS)

    def last_days(self, count: int, random_ids: bool = False) -> list[Day]:
        """A short history is the end of a long one: a real history grows in days as well as in rows."""
        return [Day(number, self.rows(100_000), random_ids=random_ids) for number in range(300 - count, 300)]

    def small_files(self, at_full_size: int) -> list[Day]:
        return [Day(number, FEWEST_ROWS, EARLY) for number in range(self.scaled(at_full_size, 1))]

    def script(self, name: str, script: str, runs: int) -> Series:
        return Series(name).add(partial(run_script, self.weir.work, script, self.inbox), runs)

    def first_builds(self, name: str, day: Day, how: Sequence[str] = BUILD) -> Series:
        return Series(name).add(partial(self.weir.first_build, "fresh", [day], how), self.runs)

    def history(self, name: str, days: list[Day]) -> Series:
        return Series(f"weir, {describe(days)}").add(partial(self.weir.history, name, days))

    @cached_property
    def big_day(self) -> Day:
        return Day(0, self.rows(10_000_000))

    @cached_property
    def inbox(self) -> Path:
        return self.weir.work.fill(self.weir.work.fresh("inbox"), [self.big_day])

    @cached_property
    def baseline(self) -> Series:
        return self.script("DuckDB script (baseline)", "baseline", self.runs)

    @cached_property
    def whole_build(self) -> Series:
        return self.first_builds(f"weir, whole build of {self.big_day.rows:,} rows", self.big_day)


def describe(days: list[Day]) -> str:
    return f"{sum(day.rows for day in days):,} rows in {len(days):,} files"
