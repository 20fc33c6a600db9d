import click

from weir.project import find_home


@click.command()
@click.argument("path")
@click.option("--reason", required=True, help="Why. It is recorded with the decision.")
@click.option("--revision", type=int, help="An earlier delivery at this path, as audit.deliveries numbers it.")
def command(path: str, reason: str, revision: int | None) -> None:
    """Let in a held delivery as it is, or undo a discard. Rows that break a row rule stay in quarantine."""
    from weir.decisions import decide

    click.echo(f"{decide(find_home(), path, revision, 'accept', reason)} is accepted from the next dbt build on.")
