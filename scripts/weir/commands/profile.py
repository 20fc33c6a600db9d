import click

from weir.project import find_home


@click.command()
@click.argument("feed")
@click.option("--period", metavar="YYYY[-MM[-DD]]", help="Only the rows of this year, month or day.")
def command(feed: str, period: str | None) -> None:
    """Describe the staged rows of a feed: each column's statistics, candidate keys and dependencies.

    Personal columns show counts only.
    """
    from weir import warehouse
    from weir.profiling.describe import describe

    with warehouse.open_built(find_home()) as connection:
        click.echo(describe(connection, warehouse.built_contract(connection, feed), period))
