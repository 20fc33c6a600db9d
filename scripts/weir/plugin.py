"""The dbt-duckdb plugin. It finds the home, and gives the macros in macros/hooks.sql their Python."""

from functools import partial
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.impl import DuckDBAdapter
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError

from weir.build.hooks import Hooks
from weir.dbt.errors import reword_errors
from weir.dbt.invocation import lend, project_folder
from weir.errors import WeirError
from weir.privacy.errors import reworded
from weir.state import warehouse
from weir.state.home import Home


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        reword_errors(DuckDBAdapter, reworded)
        self.is_scratch = bool(plugin_config.get("scratch"))
        self.opened: duckdb.DuckDBPyConnection | None = None
        self.hooks: Hooks | None = None

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """Open the warehouse a moment before dbt does, to say plainly why it cannot be opened."""
        if creds.path == ":memory:":
            return
        try:
            path = Path(creds.path).absolute() if self.is_scratch else _in_project(creds.path)
            home = Home(path, is_scratch=self.is_scratch)
            home.root.mkdir(parents=True, exist_ok=True)
            self.opened = warehouse.connect(home.warehouse, config)
        except (WeirError, OSError) as error:
            raise DbtRuntimeError(str(error)) from None
        creds.path = str(home.warehouse)
        self.hooks = self.hooks or Hooks(home, partial(duckdb.connect, home.warehouse, config=config))
        lend(DuckDBAdapter, self.hooks)

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        if self.opened:
            self.opened.close()


def _in_project(path: str) -> Path:
    """dbt-duckdb would take a relative path from the working folder, and start a new warehouse in each."""
    here, there = Path(path).absolute(), (project_folder().resolve() / path).absolute()
    if here.exists() and here.resolve() != there.resolve():
        raise WeirError(
            f"The path {path} in profiles.yml could mean {here} or the project's own {there}, so nothing was run. "
            "Make that path, or WEIR_HOME, absolute."
        )
    return there
