"""`weir init`: start a project."""

import shlex
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--retail", is_flag=True, help="Start from the retail warehouse, with its sample in the inbox.")
def command(folder: Path, retail: bool) -> None:
    """Make a dbt project in DIR that is ready for dbt build."""
    from weir.scaffold.new_project import create_project

    create_project(folder, retail)
    steps = [f"cd {shlex.quote(str(folder))}", *([] if retail else ["weir add FEED PATH"]), "dbt build"]
    click.echo("\n  ".join([f"Made a dbt project in {folder}. Next:", *steps]))
