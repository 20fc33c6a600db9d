import click

from weir.commands import target_option
from weir.dbt.project import find_home


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--reason", required=True, help="Why. It is recorded with the decision.")
@click.option("--revision", type=int, help="An earlier delivery at this path, as audit.deliveries numbers it.")
@target_option
def command(paths: tuple[str, ...], reason: str, revision: int | None) -> None:
    """Let in a held delivery as it is, clear the findings that block on one, or undo a discard.

    Give the name of a feed to accept its loss of published rows. Rows that break a row rule stay in quarantine.
    """
    from weir.state.decisions import decide

    home = find_home(or_trino=True)
    for path in paths:
        click.echo(decide(home, path, revision, "accept", reason))
