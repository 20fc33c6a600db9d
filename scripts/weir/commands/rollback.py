"""`weir rollback`"""

import click

from weir.commands import target_option
from weir.dbt.project import find_home
from weir.engines.base import store_of
from weir.publish.publisher import rollback


@click.command()
@click.argument("release", required=False)
@target_option
def command(release: str | None) -> None:
    """Show readers an earlier release.

    RELEASE is an id from `weir releases`; the default is the one before the current.
    """
    outcome = rollback(store_of(find_home(or_trino=True)), release)
    click.echo(f"Release {outcome.release} is current. Changed: {', '.join(outcome.changed) or 'nothing'}.")
    click.echo("The next build publishes again each group that passes, so fix the cause before it runs.")
