"""Run dbt again and again in this process, so that its imports and compiled macros are paid for once."""

import gc
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

from weir.contracts.schema import Graph
from weir.dbt.project import find_project, find_target
from weir.errors import WeirError
from weir.state.files import file_state, walk

FOLDERS = {f"{kind}-paths": f"{kind}s" for kind in ("model", "macro", "seed", "snapshot", "test", "function")}
FOLDERS["packages-install-path"] = "dbt_packages"
QUIET = ["--log-level=none", "--log-level-file=info", "--no-write-json"]


class Warm:
    def __init__(self) -> None:
        """From now on the process works in the project's folder, as dbt expects."""
        self.project, self._profiles = find_project(), find_target().profiles_dir
        os.environ.update(DBT_ENGINE_PROJECT_DIR=str(self.project), DBT_ENGINE_PROFILES_DIR=str(self._profiles))
        os.chdir(self.project)

    def code(self) -> list[tuple[str, str]]:
        """It changes with any edit to the project."""
        files, settings = [self.project / "dbt_project.yml", self._profiles / "profiles.yml"], {}
        with suppress(OSError, ValueError, TypeError, yaml.YAMLError):
            settings = dict(yaml.load(files[0].read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
        paths = [settings.get(name, usual) for name, usual in FOLDERS.items()]
        folders = [Path(str(path)) for some in paths for path in (some if isinstance(some, list) else [some])]
        found = (file for folder in folders for file in walk(folder) if "/." not in file)
        return [(file, file_state(file)) for file in (*map(str, files), *found)]

    def graph(self) -> Graph:
        graph: Graph = self._invoke("parse").result.flat_graph
        return graph

    def run(self, *arguments: str) -> int:
        """Give dbt's exit code. It prints nothing, and the warehouse is free afterwards."""
        return int(not self._invoke(*arguments).success)

    def _invoke(self, *arguments: str) -> Any:
        # Each run leaves a manifest in cycles, which Python would let pile up for many runs.
        gc.unfreeze()
        gc.collect()
        try:
            outcome = dbtRunner().invoke([*arguments, *QUIET])
        finally:
            DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
        if outcome.exception:
            raise WeirError(f"dbt stopped: {outcome.exception}")
        return outcome
