"""A project of a user's own, as `weir init` makes it."""

import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.measuring import Run, RunError, measure


@dataclass
class Project:
    folder: Path
    """It holds the project, and the files that are given to `weir add`."""

    @property
    def root(self) -> Path:
        return self.folder / "project"

    def init(self) -> None:
        self.run("weir", "init", str(self.root))

    def run(self, program: str, *arguments: str) -> Run:
        place = self.root if self.root.exists() else self.folder
        return measure([Path(sys.executable).with_name(program), *arguments], self.folder / "log", folder=place)

    def inbox(self, feed: str) -> Path:
        return self.root / "data/inbox" / feed

    def expect(self, table: str, rows: int) -> None:
        with duckdb.connect(self.root / "data/published/marts.duckdb", read_only=True) as connection:
            [(found,)] = connection.execute(f"select count(*) from {table}").fetchall()
        if found != rows:
            raise RunError(f"{table} is published with {found} rows, and should have {rows}")
