"""What a project's settings still lack before `dbt build` runs weir."""

import textwrap
from pathlib import Path

from weir.dbt.layout import project_settings
from weir.dbt.project import find_target
from weir.errors import WeirError
from weir.scaffold.writing import render

FLAG = "skip_nodes_if_on_run_start_fails"


def check_wiring(project: Path) -> None:
    settings, target = project_settings(project), find_target().output
    lacking = []
    hooks = f"{settings.get('on-run-start')} {settings.get('on-run-end')}"
    if "weir.start_build" not in hooks or "weir.finish_build" not in hooks:
        lacking.append(("dbt_project.yml", render("project/hooks.yml")))
    if not (settings.get("flags") or {}).get(FLAG):
        lacking.append(("dbt_project.yml", f"flags:\n  {FLAG}: true\n"))
    if "weir.plugin" not in str(target.get("plugins")):
        lacking.append(("the target in profiles.yml", "plugins:\n  - module: weir.plugin\n"))
    if "timezone" not in map(str.lower, target.get("settings") or {}):
        lacking.append(("the target in profiles.yml", "settings:\n  TimeZone: UTC\n"))
    if lacking:
        steps = (f"Add to {place}:\n\n{textwrap.indent(lines, '    ')}" for place, lines in lacking)
        raise WeirError("\n".join(["dbt build does not run weir in this project yet.\n", *steps]))
