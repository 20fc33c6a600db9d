import sys

import click

from weir.build import running
from weir.commands import dbt_option, target_option
from weir.dbt.project import find_home, find_project
from weir.publish.releases import current_id
from weir.state import idle, runs


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("dbt_options", nargs=-1, type=click.UNPROCESSED)
@target_option
@dbt_option("--project-dir")
@dbt_option("--profiles-dir")
@dbt_option("--profile")
def command(dbt_options: tuple[str, ...]) -> None:
    """dbt build for a scheduler: returns at once if nothing has changed since a green build.

    Any other options are passed to dbt build, which then always runs. On Trino, this is the way to build.
    """
    home = find_home(or_trino=True)
    if (
        not dbt_options
        and (watch := idle.unchanged(home, find_project()))
        and watch.sees_all
        and idle.is_same_warehouse(home)
    ):
        click.echo("No file, decision, code or deadline has changed since the last green build.")
        made, shown = runs.latest(home)["release"], current_id(home.published)
        if shown != made:
            click.echo(f"Readers see release {shown}, after a rollback from {made}. The next build publishes again.")
        return
    sys.exit(running.run("build", *dbt_options))
