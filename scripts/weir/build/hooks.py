"""What the macros reach as `adapter.weir`. A hook gives back the problem that must fail the build, if there is one."""

import atexit
import gc
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from weir.build import parts, pinned, quiet
from weir.build.finish import finish
from weir.build.start import Build, start
from weir.dbt.invocation import current_invocation, leave_for_retry, on_node_finished, outcome_of
from weir.dbt.passing import pass_over
from weir.dbt.templates import keep_compiled_macros
from weir.engines.base import Engine, store_of
from weir.errors import WeirError
from weir.state.home import Home
from weir.state.idle import ONLY_NEWS

# dbt makes an object for every macro at each node, so collect less often. At exit, do not collect at all.
gc.set_threshold(20_000)
atexit.register(gc.freeze)


class Hooks:
    adapter = "duckdb"

    def __init__(self, home: Home, connect: Callable[[], Connection]) -> None:
        self.home, self._connect = home, connect
        self.build: Build | None = None

    def connect(self) -> Connection:
        return self._connect().execute("set TimeZone = 'UTC'")

    def start(self, erasure_terms: Callable[[], Any]) -> str | None:
        # dbt's modules and manifest last the whole build, and each full collection would walk through them again.
        gc.freeze()
        self.build = None
        try:
            self.build = Build(current_invocation(self.adapter), self.home)
            keep_compiled_macros(self.build.invocation.target_folder)
            with self.connect() as connection:
                start(connection, self.build, erasure_terms)
                self.build.versions.open(connection, self.connect)
                self.prepare(connection, self.build)
                pass_over(quiet.needless(self.build.versions) if os.environ.get(ONLY_NEWS) else None)
            on_node_finished(self.build.versions.note)
        except (WeirError, OSError, duckdb.Error) as error:
            if self.build:
                self.build.problem = str(error)
            return str(error)
        return None

    def finish(self, results: list[Any]) -> str | None:
        gc.unfreeze()
        try:
            if self.build:
                with self.connect() as connection:
                    self.conclude(connection, self.build, [outcome_of(result) for result in results])
        except (WeirError, OSError, duckdb.Error) as error:
            leave_for_retry(results)
            return str(error)
        return None

    def work(self, model: str, exists: bool) -> parts.Work:
        if not self.build:
            raise WeirError("weir's hooks are missing from dbt_project.yml. See what to add: weir link")
        return parts.Work(self.build.versions, model, exists)

    def unverified(self, test: str, model: str | None) -> dict[str, Any] | None:
        is_usual = self.build and not self.build.invocation.parameters.keys() & {"warn_error", "store_failures"}
        return parts.unverified(self.build.versions, test, model) if self.build and model and is_usual else None

    def feeds_to_audit(self) -> list[str] | None:
        """None stands for all."""
        if not (self.build and os.environ.get(ONLY_NEWS)):
            return None
        with self.connect() as connection:
            return quiet.feeds_to_audit(connection, self.build.versions)

    def has_todays_code(self, id: str) -> bool:
        record = self.build.versions.records.get(id) if self.build else None
        return bool(self.build and record and record.code == self.build.versions.code.of[id])

    def pinned_tables(self, published: str, pin: str, examples: str, columns: list[str]) -> list[str] | None:
        versions = self.build and self.build.versions
        return pinned.tables_to_compare(versions, Path(published), pin, examples, columns) if versions else None

    def prepare(self, connection: Connection, build: Build) -> None:
        """Show the engine what has landed. DuckDB is looking at it already."""

    def conclude(self, connection: Connection, build: Build, results: list[dict[str, Any]]) -> None:
        finish(Engine(connection, store_of(self.home, connection)), build, results)
