import sys

import click

from weir.dbt_command import run_dbt
from weir.idle import is_idle
from weir.project import find_home


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("dbt_options", nargs=-1, type=click.UNPROCESSED)
def command(dbt_options: tuple[str, ...]) -> None:
    """dbt build for a scheduler: returns at once if nothing has changed since a green build.

    Any options are passed to dbt build, which then always runs.
    """
    if not dbt_options and is_idle(find_home()):
        click.echo("No file, decision, code or deadline has changed since the last green build.")
    else:
        sys.exit(run_dbt("build", *dbt_options))
