"""Run weir on this repository's project, with all its state in the work folder."""

import hashlib
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import duckdb

from benchmarks import report
from benchmarks.measuring import REPOSITORY, Answer, Run, RunError, measure
from benchmarks.workspace import Day, Workspace

BUILD, RUN = ("dbt", "build"), ("weir", "run")
# Cautious leaves out the tests that also read a model which is not selected.
STAGING = (*BUILD, "--select", "+stg_transactions", "--indirect-selection", "cautious")
CODE = ("dbt_project.yml", "profiles.yml", "macros", "models", "seeds", "snapshots", "tests/retail", "scripts/weir")
COUNTS = """
    select sum(rows_received), sum(rows_quarantined) from audit.deliveries
    where feed = 'transactions' and status = 'accepted'
"""


@dataclass
class Weir:
    work: Workspace
    profile: bool = False
    _parsed_for: dict[str, str] | None = None

    def command(self, home: Path, program: str, *arguments: str, memory_limit: str | None = None) -> Run:
        """The database's path is part of dbt's parse cache, so every home is reached through one link."""
        link = self.work.root / "home"
        link.unlink(missing_ok=True)
        link.symlink_to(home)
        environment = {
            "WEIR_HOME": str(link),
            "DBT_TARGET_PATH": str(self.work.root / "target"),
            "DBT_LOG_PATH": str(self.work.root / "logs"),
            "DBT_USE_COLORS": "false",
        } | ({"WEIR_MEMORY_LIMIT": memory_limit} if memory_limit else {})
        programs, log = Path(sys.executable).parent, self.work.root / "logs" / f"weir_{home.name}.log"
        if self._parsed_for != environment:
            measure([programs / "dbt", "parse"], log, environment)
            self._parsed_for = environment
        is_profiled = self.profile and arguments[0] == "build"
        # Nodes that overlap would be counted twice.
        run = measure([programs / program, *arguments, *(["--threads", "1"] if is_profiled else [])], log, environment)
        if is_profiled:
            print(report.slowest_nodes(home.name, self.work.root / "target/run_results.json", run), flush=True)
        return run

    def build(self, home: Path, rows: int, how: Sequence[str] = BUILD, memory_limit: str | None = None) -> Run:
        """Build, and check that the warehouse has now accepted files of this many rows."""
        run = self.command(home, *how, memory_limit=memory_limit)
        with duckdb.connect(home / "warehouse.duckdb", read_only=True) as connection:
            [(received, rejected)] = connection.execute(COUNTS).fetchall()
        if received != rows:
            raise RunError(f"{rows} rows were delivered, but the audit shows {received}")
        file, table = ("warehouse", "staging.stg_transactions") if how == STAGING else ("published/marts", "fct_sales")
        with duckdb.connect(home / f"{file}.duckdb", read_only=True) as connection:
            [(accepted, total)] = connection.execute(f"select count(*), sum(amount) from {table}").fetchall()
        # Whatever scale the table has, the peers give cents.
        return replace(run, answer=Answer(accepted, rejected, f"{total:.2f}"))

    def first_build(
        self, name: str, days: Sequence[Day], how: Sequence[str] = BUILD, memory_limit: str | None = None
    ) -> Run:
        home = self.work.fresh(name)
        self.work.fill(home / "inbox", days)
        return self.build(home, sum(day.rows for day in days), how, memory_limit)

    def history(self, name: str, days: Sequence[Day]) -> Run:
        """The first build of a home that is kept, and is built again only if the days or weir's code change."""
        note, key = self.work.root / name / "first_build.json", fingerprint(days)
        if note.exists() and (kept := json.loads(note.read_text()).get(key)):
            print(f"{name}: reusing the first build, as the code has not changed", file=sys.stderr)
            return Run(**kept | {"answer": Answer(**kept["answer"])})
        run = self.first_build(name, days, RUN)
        note.write_text(json.dumps({key: asdict(run)}))
        return run

    def next_day(self, name: str, days: Sequence[Day], how: Sequence[str]) -> Run:
        """Add the next day to the history that began with these days."""
        home = self.work.root / name
        added = len(list((home / "inbox/transactions").iterdir())) - len(days)
        self.work.deliver(home / "inbox", replace(days[-1], number=days[-1].number + added + 1))
        return self.build(home, sum(day.rows for day in days) + (added + 1) * days[-1].rows, how)

    def idle_run(self, name: str) -> Run:
        home = self.work.root / name
        before = set((home / "audit").iterdir())
        run = self.command(home, *RUN)
        if set((home / "audit").iterdir()) != before:
            raise RunError("it ran a build, though nothing was new")
        return run

    def sample_build(self) -> Run:
        home = self.work.fresh("sample")
        shutil.copytree(REPOSITORY / "sample/inbox", home / "inbox")
        return self.command(home, *BUILD)


def fingerprint(days: Sequence[Day]) -> str:
    digest = hashlib.sha256(repr(list(days)).encode())
    for path in (REPOSITORY / name for name in CODE):
        for file in (path, *sorted(path.rglob("*"))):
            if file.suffix in (".sql", ".yml", ".csv", ".py"):
                digest.update(file.read_bytes())
    return digest.hexdigest()
