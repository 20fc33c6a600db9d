"""`weir rollback`"""

import click

from weir.project import find_home
from weir.publish import rollback


@click.command()
@click.argument("release", required=False)
def command(release: str | None) -> None:
    """Show readers an earlier release.

    RELEASE is an id from `weir releases`; the default is the one before the current.
    """
    outcome = rollback(find_home().published, release)
    click.echo(f"Release {outcome.release} is current. Changed: {', '.join(outcome.changed) or 'nothing'}.")
    click.echo("The next green build publishes the warehouse again, so fix the cause before it runs.")
