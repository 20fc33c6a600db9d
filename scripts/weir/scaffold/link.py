"""Give a project weir's macros as a local dbt package, which `dbt deps` installs like any other."""

import os
import re
from contextlib import suppress
from pathlib import Path

import yaml

from weir.dbt.layout import project_settings, read_yaml
from weir.dbt.package import MACROS, PACKAGE, installed_package
from weir.errors import WeirError

STUB = ".weir"
"""The project commits this package, all but its link to the macros of the installed weir."""


def link_package(project: Path) -> None:
    if project_settings(project).get("name") == "weir":
        raise WeirError(f"The project in {project} is named weir, like the package. It must hold the macros itself.")
    stub, installed = project.resolve() / STUB, installed_package(project)
    # The first link is relative, so that it outlives a move of the project.
    for link, target in ((installed, os.path.relpath(stub, installed.parent.resolve())), (stub / "macros", MACROS)):
        if link.exists() and not link.is_symlink():
            raise WeirError(f"{link} is a copy, which an upgrade would leave behind. Delete it, then: weir link")
        link.unlink(missing_ok=True)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target, target_is_directory=True)
    (stub / "dbt_project.yml").write_bytes((PACKAGE / "dbt_project.yml").read_bytes())
    (stub / ".gitignore").write_text("/macros\n")
    _list_package(project)


def _list_package(project: Path) -> None:
    """Edit the text, which keeps its comments, and only if YAML then reads the same but for the new entry."""
    file = project / "dependencies.yml"
    if not (file.exists() and "packages" in read_yaml(file)):
        file = project / "packages.yml"
    text, content = (file.read_bytes().decode(), read_yaml(file)) if file.exists() else ("", {})
    packages = listed if isinstance(listed := content.get("packages"), list) else []
    if any({"local": spelling} in packages for spelling in (STUB, f"./{STUB}", f"{STUB}/")):
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = first[1] if (first := re.search(r"(?m)^( *)- ", text)) else "  "
    text += "" if "packages" in content else f"packages:{newline}"
    text = re.sub(r"(?m)^(packages:)(?: *\[\])?([^\r\n]*)", rf"\1\2{newline}{indent}- local: {STUB}", text)
    with suppress(yaml.YAMLError):
        if yaml.safe_load(text) == content | {"packages": [{"local": STUB}, *packages]}:
            file.write_bytes(text.encode())
            return
    raise WeirError(f"Add this to the packages in {file}, or dbt deps will remove weir:\n\n  - local: {STUB}")
