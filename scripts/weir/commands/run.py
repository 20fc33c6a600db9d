import sys

import click

from weir.commands import target_option
from weir.dbt.command import run_dbt
from weir.dbt.project import find_target
from weir.state.idle import is_idle


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("dbt_options", nargs=-1, type=click.UNPROCESSED)
@target_option
def command(dbt_options: tuple[str, ...]) -> None:
    """dbt build for a scheduler: returns at once if nothing has changed since a green build.

    Any other options are passed to dbt build, which then always runs. On Trino, this is the way to build.
    """
    target = find_target()
    if not dbt_options and is_idle(target.home):
        click.echo("No file, decision, code or deadline has changed since the last green build.")
    elif target.home.on_trino:
        from weir.build.on_trino import build

        sys.exit(build(target, dbt_options))
    else:
        sys.exit(run_dbt("build", *dbt_options))
