"""A project of one feed: a nightly dump of members, published with its history."""

import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import duckdb

from benchmarks.measuring import Run, RunError, measure

FIRST_DAY = date(2024, 1, 1)
# A member's level rises every hundredth day, so 1% of them change each night.
DUMP = """
    select id as member_id, md5(id::varchar) as code, (id + $day) // 100 - id // 100 as level
    from range($rows) as ids (id)
"""
HISTORY = "{{ config(materialized='table', meta={'publish': true}) }}\n{{ weir.history('members') }}\n"


@dataclass
class Dumps:
    folder: Path
    rows: int
    days: int = 0

    def start(self, days: int) -> Run:
        first = self._write(self.folder)
        self._run("weir", "init", str(self.project))
        self._run("weir", "add", "members", str(first), "--extract", "full", "--key", "member_id")
        (self.project / "models/member_history.sql").write_text(HISTORY)
        return self.build(days - 1)

    def build(self, new_days: int = 1) -> Run:
        """Deliver the next dumps, build, and check the number of versions."""
        for _ in range(new_days):
            self._write(self.project / "data/inbox/members")
        run = self._run("dbt", "build")
        with duckdb.connect(self.project / "data/published/marts.duckdb", read_only=True) as connection:
            [(versions,)] = connection.execute("select count(*) from member_history").fetchall()
        if versions != (right := sum(1 + (id + self.days - 1) // 100 - id // 100 for id in range(self.rows))):
            raise RunError(f"the history has {versions} versions, and should have {right}")
        return run

    @property
    def project(self) -> Path:
        return self.folder / "club"

    def _write(self, folder: Path) -> Path:
        file = folder / f"members_{FIRST_DAY + timedelta(self.days)}.csv"
        duckdb.execute(f"copy ({DUMP}) to $file", {"day": self.days, "rows": self.rows, "file": str(file)})
        self.days += 1
        return file

    def _run(self, program: str, *arguments: str) -> Run:
        place = self.project if self.project.exists() else self.folder
        return measure([Path(sys.executable).with_name(program), *arguments], self.folder / "log", folder=place)
