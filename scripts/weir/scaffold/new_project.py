"""A new dbt project: empty, or a copy of the retail warehouse."""

import re
from pathlib import Path

from weir.dbt.package import RETAIL
from weir.errors import WeirError
from weir.scaffold.link import link_package
from weir.scaffold.writing import render, write_new
from weir.state.files import walk

RETAIL_FOLDERS = ("models", "seeds", "snapshots", "tests/retail")
HOME = "data"
TAKEN = re.compile("weir|dbt|dbt_duckdb|dbt_trino|yes|no|on|off|true|false|null")


def create_project(folder: Path, retail: bool) -> None:
    if (folder / "dbt_project.yml").exists():
        raise WeirError(f"{folder} already holds a dbt project. To use weir in it, see: weir link --help")
    name, hooks = _project_name(folder), render("project/hooks.yml").strip()
    files: dict[Path, str | Path] = {}
    if retail:
        copies = (Path(file) for part in RETAIL_FOLDERS for file in walk(RETAIL / part))
        files |= {folder / file.relative_to(RETAIL): file for file in copies}
        settings = re.sub(r"(?m)^name: weir$", f"name: {name}", _retail_text("dbt_project.yml"))
        settings = re.sub(r"(?m)^  weir:$", f"  {name}:", settings)
        settings = re.sub(r"(?m)^on-run-start:.*\non-run-end:.*$", hooks, settings)
    else:
        settings = render("project/dbt_project.yml", name=name, hooks=hooks)
        files[folder / "models/overview.md"] = render("project/overview.md", name=name, home=HOME)
    files[folder / "dbt_project.yml"] = settings
    files[folder / "profiles.yml"] = _retail_text("profiles.yml").replace("'sample'", f"'{HOME}'")
    files[folder / "macros/overrides.sql"] = render("project/overrides.sql")
    # A folder made by git or a code host may have these two already.
    for file, template in ((".gitignore", "gitignore"), ("README.md", "README.md")):
        if not (folder / file).exists():
            files[folder / file] = render(f"project/{template}", name=name, home=HOME)
    inbox = folder / HOME / "inbox"
    if retail and any(walk(inbox)):
        raise WeirError(f"{inbox} is not empty, and the sample must not mix with it. Choose another folder.")

    write_new(files)
    inbox.mkdir(parents=True, exist_ok=True)
    if retail:
        from weir.scaffold.sample.generate import Options, generate

        generate(folder / HOME, Options())
    link_package(folder)


def _project_name(folder: Path) -> str:
    """dbt needs an identifier that no package has, and YAML must read it as text."""
    name = "_".join(re.findall("[a-z0-9]+", folder.resolve().name.lower()))
    return name if name[:1].isalpha() and not TAKEN.fullmatch(name) else f"project_{name}".strip("_")


def _retail_text(file: str) -> str:
    return (RETAIL / file).read_text(encoding="utf-8")
