"""`weir rollback`"""

import click

from weir.commands import target_option
from weir.dbt.project import find_target
from weir.publish import rollback


@click.command()
@click.argument("release", required=False)
@target_option
def command(release: str | None) -> None:
    """Show readers an earlier release.

    RELEASE is an id from `weir releases`; the default is the one before the current.
    """
    target = find_target()
    if target.home.on_trino:
        from weir.engines.trino import releases, session

        outcome = releases.rollback(session.connect(target), target.home.published, release)
    else:
        outcome = rollback(target.home.published, release)
    click.echo(f"Release {outcome.release} is current. Changed: {', '.join(outcome.changed) or 'nothing'}.")
    click.echo("The next green build publishes the warehouse again, so fix the cause before it runs.")
