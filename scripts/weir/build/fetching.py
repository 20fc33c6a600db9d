"""The step before a build: find the feeds that have a source, and pull them."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from weir.errors import WeirError
from weir.state.home import Home

if TYPE_CHECKING:
    from weir.contracts import Contract
    from weir.ingest.pull.outlet import Outlet

SETTING = re.compile(rb"""\bpull["']?\s*:""")


def before_build(project: Path, home: Home) -> bool:
    """Gives whether a source has more, which it can give only after this build.

    A source that fails is for the build to report. If none can even be tried, there is no build.
    """
    if _may_pull(project, home):
        from weir.build.finish import record_failure
        from weir.ingest.pull.pulling import outlets

        try:
            pull_each(pulled := outlets(home, parsed_contracts()))
        except WeirError as error:
            record_failure(home, str(error))
            raise
        return any(outlet.waiting for outlet in pulled)
    return False


def _may_pull(project: Path, home: Home) -> bool:
    """Only a parse can say for sure, and a project with no source should not pay for one."""
    for parent, folders, names in os.walk(project, followlinks=True):
        unread = (home.inbox, home.published, home.audit, project / "target")
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name) not in unread]
        files = (Path(parent, name) for name in names if name.endswith((".yml", ".yaml")))
        if any(file.is_file() and SETTING.search(file.read_bytes()) for file in files):
            return True
    return False


def parsed_contracts() -> "list[Contract]":
    from weir.contracts import load_contracts
    from weir.dbt.scratch import scratch

    with scratch() as place:
        return load_contracts(place.parse().flat_graph)


def pull_each(outlets: "list[Outlet]") -> bool:
    """Says what came, and gives whether all went well."""
    from weir.ingest.pull.pulling import pull

    problems = []
    for outlet in outlets:
        problems.append(problem := pull(outlet))
        if outlet.delivered:
            click.echo(f"Pulled {len(outlet.delivered):,} file(s) for {outlet.contract.feed}.")
        for line in (*(f"Warning: {outlet.contract.feed}: {note}" for note in outlet.notes), *filter(None, [problem])):
            click.echo(line, err=True)
    return not any(problems)
