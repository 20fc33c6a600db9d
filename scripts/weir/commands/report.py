"""`weir report`"""

from pathlib import Path

import click

from weir.commands import target_option
from weir.dbt.project import find_home


@click.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. The default is report.html in WEIR_HOME.",
)
@target_option
def command(output: Path | None) -> None:
    """Write one HTML page on the last build, green or failed: the verdict, what to do, and the evidence."""
    from weir.inspect.report.page import render
    from weir.state.permissions import privately

    home = find_home(or_trino=True)
    file = output or home.report
    with privately(file) as stream:
        stream.write(render(home).encode())
    click.echo(f"Wrote {file}")
