import click

from weir.commands import target_option
from weir.dbt.project import find_home


@click.command()
@click.argument("path")
@click.option("--reason", required=True, help="Why. It is recorded with the decision.")
@click.option("--revision", type=int, help="An earlier delivery at this path, as audit.deliveries numbers it.")
@target_option
def command(path: str, reason: str, revision: int | None) -> None:
    """Leave a delivery out of the marts. Its rows stay in raw, and its file stays in the inbox."""
    from weir.state.decisions import decide

    home = find_home(or_trino=True)
    click.echo(decide(home, path, revision, "discard", reason))
