"""Give a project weir's macros, as a link to the installed package: upgrading weir then upgrades them."""

from pathlib import Path

import weir
from weir.errors import WeirError
from weir.scaffold.layout import folders, project_settings

PACKAGE = Path(weir.__file__).resolve().with_name("dbt_package")


def link_package(project: Path) -> Path:
    if project_settings(project).get("name") == "weir":
        raise WeirError(f"The project in {project} is named weir, like the package. It must hold the macros itself.")
    link = folders(project, "packages-install-path")[0] / "weir"
    if link.is_symlink():
        link.unlink()
    elif link.exists():
        raise WeirError(f"{link} is a copy, which an upgrade of weir would leave behind. Delete it, then: weir link")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(PACKAGE, target_is_directory=True)
    return link
