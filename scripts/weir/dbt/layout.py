"""Where a dbt project keeps things, and which names it has used."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from weir.errors import WeirError
from weir.state.files import walk

DEFAULTS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "test-paths": "tests",
    "packages-install-path": "dbt_packages",
}


def project_settings(project: Path) -> dict[str, Any]:
    return read_yaml(project / "dbt_project.yml")


def folders(project: Path, setting: str) -> list[Path]:
    paths = project_settings(project).get(setting) or DEFAULTS[setting]
    return [project / path for path in ([paths] if isinstance(paths, str) else paths)]


def used_names(project: Path) -> dict[str, Path]:
    """The file that defines each model, seed, snapshot, singular test, `raw.<table>` and `group <name>`."""
    roots = [folder for setting in DEFAULTS if setting.endswith("-paths") for folder in folders(project, setting)]
    return {name.lower(): file for root in roots for file in map(Path, walk(root)) for name in _names(file)}


def _names(file: Path) -> Iterator[str]:
    if file.suffix in (".sql", ".csv", ".py"):
        yield file.stem
    elif file.suffix in (".yml", ".yaml"):
        content = read_yaml(file)
        yield from (str(node.get("name")) for kind in ("models", "snapshots") for node in content.get(kind) or [])
        yield from (f"group {group.get('name')}" for group in content.get("groups") or [])
        for source in content.get("sources") or []:
            yield from (f"{source.get('name')}.{table.get('name')}" for table in source.get("tables") or [])


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise WeirError(f"{file} is not valid YAML. Correct it first: {error}") from None
    return content if isinstance(content, dict) else {}
