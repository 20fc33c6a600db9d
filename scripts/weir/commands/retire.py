import click

from weir.commands import target_option
from weir.dbt.project import find_home


@click.command()
@click.argument("feed")
@click.option("--reason", required=True, help="Why. It is recorded with the decision.")
@target_option
def command(feed: str, reason: str) -> None:
    """Let builds go on without a feed whose contract you have removed.

    Its raw data stays, and adding the contract again brings the feed back.
    """
    from weir.state.feeds import retire

    click.echo(retire(find_home(or_trino=True), feed, reason))
