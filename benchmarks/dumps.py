"""A project of one feed: a nightly dump of members, published with its history."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import duckdb

from benchmarks.measuring import Run
from benchmarks.project import Project

FIRST_DAY = date(2024, 1, 1)
# A member's level rises every hundredth day, so 1% of them change each night.
DUMP = """
    select id as member_id, md5(id::varchar) as code, (id + $day) // 100 - id // 100 as level
    from range($rows) as ids (id)
"""
HISTORY = "{{ config(materialized='table', meta={'publish': true}) }}\n{{ weir.history('members') }}\n"


@dataclass
class Dumps(Project):
    rows: int
    days: int = 0

    def start(self) -> Run:
        first = self._write(self.folder)
        self.init()
        self.run("weir", "add", "members", str(first), "--extract", "full", "--key", "member_id")
        (self.root / "models/member_history.sql").write_text(HISTORY)
        return self.build(0)

    def build(self, new_days: int = 1) -> Run:
        """Deliver the next dumps, build, and check the number of versions."""
        for _ in range(new_days):
            self._write(self.inbox("members"))
        run = self.run("dbt", "build")
        self.expect("member_history", sum(1 + (id + self.days - 1) // 100 - id // 100 for id in range(self.rows)))
        return run

    def _write(self, folder: Path) -> Path:
        file = folder / f"members_{FIRST_DAY + timedelta(self.days)}.csv"
        duckdb.execute(f"copy ({DUMP}) to $file", {"day": self.days, "rows": self.rows, "file": str(file)})
        self.days += 1
        return file
