"""Give a project weir's macros, as a link to the installed package: upgrading weir then upgrades them."""

from pathlib import Path

import weir
from weir.errors import WeirError
from weir.scaffold.layout import folders, project_settings

PACKAGE = Path(weir.__file__).resolve().with_name("dbt_package")


def link_package(project: Path) -> Path:
    if project_settings(project).get("name") == "weir":
        raise WeirError(f"The project in {project} is named weir, like the package. It must hold the macros itself.")
    link = _link(project)
    if link.is_symlink():
        link.unlink()
    elif link.exists():
        raise WeirError(f"{link} is a copy, which an upgrade of weir would leave behind. Delete it, then: weir link")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(PACKAGE, target_is_directory=True)
    return link


def check_link(project: Path) -> None:
    """Macros and Python must be of one version, and a link outlives a move to another Python environment."""
    link = _link(project)
    if link.exists() and link.resolve() != PACKAGE and _macros(link) != _macros(PACKAGE):
        raise WeirError(f"{link} holds the macros of another version of weir than the one running. Run: weir link")


def _link(project: Path) -> Path:
    return folders(project, "packages-install-path")[0] / "weir"


def _macros(package: Path) -> set[bytes]:
    return {file.read_bytes() for file in (package / "macros").rglob("*.sql")}
