"""The dbt-duckdb plugin. It gives the hooks in macros/hooks.sql their two functions, JSON in and JSON out."""

import gc
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError

from weir.build.finish import finish
from weir.build.start import Build, start
from weir.dbt.invocation import current_invocation
from weir.engines.base import Engine, store_of
from weir.errors import WeirError
from weir.state import warehouse
from weir.state.home import Home


class Plugin(BasePlugin):
    build: Build

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """Open the warehouse a moment before dbt does, to say plainly why it cannot be opened."""
        # A hook's function holds one of DuckDB's workers while its own queries run, so there must be one to spare.
        config.setdefault("external_threads", 0)
        self.home = Home(Path(creds.path).absolute())
        self.opened = None
        if creds.path != ":memory:":
            try:
                self.home.root.mkdir(parents=True, exist_ok=True)
                self.opened = warehouse.connect(Path(creds.path), config)
            except (WeirError, OSError) as error:
                raise DbtRuntimeError(str(error)) from None

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        if self.opened:
            self.opened.close()
        self._register(conn, "weir_start", self._start)
        self._register(conn, "weir_finish", self._finish)

    def _start(self, connection: duckdb.DuckDBPyConnection, request: Any) -> dict[str, Any]:
        # dbt's modules and manifest last the whole build, and each full collection would walk through them again.
        gc.freeze()
        self.build = Build(current_invocation(set(request["selected"])), self.home)
        return {"outdated": start(connection, self.build)}

    def _finish(self, connection: duckdb.DuckDBPyConnection, request: Any) -> dict[str, Any]:
        finish(Engine(connection, store_of(self.home, connection)), self.build, request["results"])
        gc.unfreeze()
        return {}

    @staticmethod
    def _register(
        conn: duckdb.DuckDBPyConnection,
        name: str,
        function: Callable[[duckdb.DuckDBPyConnection, Any], dict[str, Any]],
    ) -> None:
        def call(request: str) -> str:
            with conn.cursor() as connection:
                connection.execute("set TimeZone = 'UTC'")
                try:
                    return json.dumps(function(connection, json.loads(request)))
                except (WeirError, OSError, duckdb.Error) as error:
                    return json.dumps({"problem": str(error)})

        conn.create_function(name, call, side_effects=True)
