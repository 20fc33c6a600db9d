"""Run dbt on the project's code with a warehouse, target/ and logs/ that are thrown away afterwards."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from dbt.contracts.graph.manifest import Manifest

from weir.dbt.project import Target, find_project, find_target
from weir.errors import WeirError
from weir.state import warehouse
from weir.state.home import Home


@dataclass(frozen=True)
class Scratch:
    project: Path
    target: Target
    """The real one."""
    home: Home

    def parse(self) -> Manifest:
        """Parse only what changed since the last time, which the user's cache folder remembers."""
        name = hashlib.sha256(os.fsencode(self.project)).hexdigest()[:16]
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "weir", f"{name}.msgpack")
        manifest: Manifest = self.dbt("parse", *([f"--partial-parse-file-path={cache}"] if cache.exists() else []))
        with suppress(OSError):  # dbt writes no file if nothing changed, and the cache may be read-only.
            cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = cache.with_suffix(f".{os.getpid()}")
            shutil.copy(self.home.root / "target/partial_parse.msgpack", draft)
            draft.replace(cache)
        return manifest

    def dbt(self, *arguments: str, manifest: Manifest | None = None) -> Any:
        root = self.home.root
        places = {
            "project-dir": self.project,
            "profiles-dir": root,
            "target-path": root / "target",
            "log-path": root / "logs",
        }
        options = [f"--{name}={place}" for name, place in places.items()]
        options += ["--log-level=none", "--log-level-file=none", "--no-write-json", "--no-send-anonymous-usage-stats"]
        try:
            with chdir(root):
                outcome = dbtRunner(manifest).invoke([*arguments, *options])
        finally:
            DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
        if outcome.exception:
            raise WeirError(f"dbt cannot read the project in {self.project}: {outcome.exception}")
        return outcome.result


@contextmanager
def scratch() -> Iterator[Scratch]:
    project, target = find_project(), find_target()
    output = {
        "type": "duckdb",
        # A relative path is the same text each time, so dbt does not take it for a changed profile.
        "path": target.home.warehouse.name,
        "schema": target.schema,
        "plugins": [{"module": "weir.plugin", "config": {"scratch": True}}],
        "settings": {"TimeZone": "UTC"},
        "config_options": warehouse.CONFIG,
    }
    profiles = {target.profile: {"target": target.name, "outputs": {target.name: output}}}
    with tempfile.TemporaryDirectory(prefix="weir-") as folder:
        Path(folder, "profiles.yml").write_text(yaml.safe_dump(profiles))
        yield Scratch(project, target, Home(Path(folder, target.home.warehouse.name)))
