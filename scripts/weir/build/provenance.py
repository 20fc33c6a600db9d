"""What a release was made from, for its manifest."""

import subprocess
from importlib.metadata import version
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from weir.build.code import Code
from weir.build.pinned import examples_code
from weir.build.start import Build
from weir.state import warehouse
from weir.state.files import digest


def provenance(connection: Connection, build: Build, feeds: list[str]) -> dict[str, object]:
    deliveries = """
        select feed, path, revision, sha256, batch_date from audit.deliveries
        where status = 'accepted' and list_contains(?, feed) order by path, revision
    """
    return {
        "run_id": build.invocation.id,
        "code": {**code_version(build.invocation.project, build.code), "examples": examples_code(build.versions)},
        "vars": build.invocation.parameters.get("vars", {}),
        "contracts": {feed: build.code.contracts[feed] for feed in feeds},
        "deliveries": warehouse.records(connection, deliveries, feeds),
    }


def code_version(project: Path, code: Code) -> dict[str, str | None]:
    return {
        "weir": version("weir"),
        "project": digest(code.of),
        "git": _git_version(project),
    }


def _git_version(project: Path) -> str | None:
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=project, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
