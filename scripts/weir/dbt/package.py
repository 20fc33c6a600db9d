"""Where weir's dbt files are, and whether a project has those of the running weir."""

from pathlib import Path

from weir.dbt.layout import folders, project_settings
from weir.errors import WeirError

_WEIR = Path(__file__).resolve().parents[1]
PACKAGE = _WEIR / "dbt_package"
# A wheel carries copies. An editable install reads the checkout, which is itself the retail project.
_IS_WHEEL = (_WEIR / "retail").is_dir()
RETAIL = _WEIR / "retail" if _IS_WHEEL else _WEIR.parents[1]
MACROS = (PACKAGE if _IS_WHEEL else RETAIL) / "macros"


def installed_package(project: Path) -> Path:
    return folders(project, "packages-install-path")[0] / "weir"


def check_link(project: Path) -> None:
    """Macros and Python must be of one version, and a link outlives a move to another Python environment."""
    package = installed_package(project)
    if not package.exists():
        return
    macros = (package / "macros").resolve()
    if project_settings(package) != project_settings(PACKAGE) or (macros != MACROS and _read(macros) != _read(MACROS)):
        raise WeirError(f"{package} is of another version of weir than the one running. Run: weir link")


def _read(macros: Path) -> set[bytes]:
    return {file.read_bytes() for file in macros.rglob("*.sql")}
