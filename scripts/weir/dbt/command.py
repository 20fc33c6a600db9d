"""Run dbt for a `weir` command."""

import os
import subprocess
import sys

from weir.dbt.project import find_project


def run_dbt(*arguments: str) -> int:
    """Run in the project's folder, in a process of its own so that the warehouse is free afterwards."""
    command = [sys.executable, "-m", __name__, *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "DBT_PROJECT_DIR"}
    return subprocess.run(command, cwd=find_project(), env=environment, check=False).returncode


if __name__ == "__main__":
    from dbt.cli.main import cli

    cli(prog_name="dbt")
