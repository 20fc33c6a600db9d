"""`weir explain`"""

from collections.abc import Iterable

import click

from weir.dbt.project import find_home

limit_option = click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="Rows to list.")


@click.group()
def command() -> None:
    """Say what made a run, what happened to a key, or where a column comes from. Personal values are masked."""


@command.command()
@click.argument("run_id", metavar="[ID]", required=False)
@limit_option
def run(run_id: str | None, limit: int) -> None:
    """Which files and rejected rows made a run. ID is its number or the start of its id; the default is the last."""
    from weir.inspect.explain.run import explain_run

    _show(explain_run(find_home(), run_id, limit))


@command.command()
@click.argument("feed")
@click.argument("values", metavar="VALUE...", nargs=-1, required=True)
@limit_option
def key(feed: str, values: tuple[str, ...], limit: int) -> None:
    """What happened to a key. Give its values in order, or the first of them, or COLUMN=VALUE for any column."""
    from weir.inspect.explain.key import explain_key

    _show(explain_key(find_home(), feed, values, limit))


@command.command()
@click.argument("name", metavar="MART.COLUMN")
def column(name: str) -> None:
    """Where a column comes from, down to its header in the files."""
    from weir.inspect.explain.column import explain_column

    _show(explain_column(find_home(), name))


def _show(paragraphs: Iterable[str]) -> None:
    from weir.text.terminal import printable

    click.echo(printable("\n\n".join(paragraph.strip("\n") for paragraph in paragraphs if paragraph)))
