import click

from weir.dbt.project import find_home


@click.command()
@click.argument("feed")
@click.option("--period", metavar="YYYY[-MM[-DD]]", help="Only the rows of this year, month or day.")
def command(feed: str, period: str | None) -> None:
    """Describe the staged rows of a feed: each column's statistics, candidate keys and dependencies.

    Personal columns show counts only.
    """
    from weir.inspect.profiling.describe import describe
    from weir.state import warehouse

    with warehouse.open_built(find_home()) as connection:
        click.echo(describe(connection, warehouse.built_contract(connection, feed), period))
