"""Run dbt for a `weir` command."""

import gc
import subprocess
import sys

from weir.dbt.project import find_project, find_target


def run_dbt(*arguments: str) -> int:
    """Run in the project's folder, in a process of its own so that the warehouse is free afterwards."""
    command = [sys.executable, "-m", __name__, *arguments]
    return subprocess.run([*command, *places()], cwd=find_project(), check=False).returncode


def places() -> list[str]:
    """dbt would take these, if they are relative, from the folder that it is run in."""
    return ["--project-dir", str(find_project()), "--profiles-dir", str(find_target().profiles_dir)]


if __name__ == "__main__":
    gc.disable()  # Importing dbt makes many objects, and no garbage.
    from dbt.cli.main import cli

    gc.freeze()
    gc.enable()
    cli(prog_name="dbt")
