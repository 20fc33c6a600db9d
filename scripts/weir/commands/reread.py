import click

from weir.commands import target_option
from weir.dbt.project import find_home, find_project


@click.command()
@click.argument("feed")
@click.option("--keep", is_flag=True, help="Let the files stand as they were read, such as those that are gone.")
@target_option
def command(feed: str, keep: bool) -> None:
    """Have the next build read again the accepted files whose reader settings were edited.

    They must be in the inbox. Their rows are replaced, and screened again.
    """
    from weir.ingest.landing.rereading import reread

    click.echo(reread(find_home(or_trino=True), find_project(), feed, keep))
