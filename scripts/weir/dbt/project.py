"""Find the dbt project that a command is run in, and the folder that holds its state."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weir.errors import WeirError
from weir.state import ownership
from weir.state.home import Home


def setting(name: str) -> str | None:
    """One of dbt's environment variables, in dbt's order of its two spellings."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def find_project() -> Path:
    start = Path(setting("PROJECT_DIR") or ".").resolve()
    for folder in (start, *start.parents):
        if (folder / "dbt_project.yml").is_file():
            return folder
    raise WeirError(f"No dbt_project.yml in {start} or above it. Go to your project, or make one: weir init DIR")


@dataclass(frozen=True)
class Target:
    """The output of the dbt profile that a build would use."""

    profile: str
    name: str
    schema: str
    home: Home
    output: dict[str, Any]
    """All of it, as written."""
    profiles_dir: Path


def find_home(or_trino: bool = False) -> Home:
    """`or_trino` is for the commands that need no table of rows from the warehouse file."""
    target = find_target()
    if target.home.on_trino and not or_trino:
        raise WeirError(
            f"This command works on DuckDB only, and the target '{target.name}' is Trino. "
            "Query its tables there, audit.quarantine for one, or choose a DuckDB target."
        )
    ownership.check(target.home, target.name, target.schema)
    return target.home


def find_target() -> Target:
    """Read the project's dbt profile, without the cost of importing dbt."""
    import yaml
    from jinja2 import TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    def render(text: str) -> str:
        return SandboxedEnvironment().from_string(text).render(env_var=os.environ.get)

    project = find_project()
    folders = (
        [Path(chosen).resolve()] if (chosen := setting("PROFILES_DIR")) else [Path.cwd(), project, Path.home() / ".dbt"]
    )
    file = next((folder / "profiles.yml" for folder in folders if (folder / "profiles.yml").exists()), None)
    if file is None:
        raise WeirError(
            f"No profiles.yml in {' or '.join(map(str, dict.fromkeys(folders)))}. Add one with a duckdb target."
        )
    try:
        name = setting("PROFILE") or yaml.safe_load((project / "dbt_project.yml").read_bytes())["profile"]
        profile = yaml.safe_load(file.read_bytes())[render(name)]
        target = setting("TARGET") or render(profile.get("target", "default"))
        output = profile["outputs"][target]
        if output.get("type") == "trino":
            # DuckDB names a database after its file, so a table's full name is the same here as in Trino.
            name_of_file = render(output.get("database") or output["catalog"]) + ".duckdb"
            home = Home(project / render(output["weir_home"]) / "trino" / name_of_file, on_trino=True)
        else:
            home = Home(project / render(output["path"]))
        return Target(render(name), target, render(output.get("schema", "main")), home, output, file.parent)
    except (yaml.YAMLError, TemplateError, KeyError, TypeError) as error:
        raise WeirError(f"{file}: cannot find the warehouse's path ({error}). Check it: dbt debug") from error
