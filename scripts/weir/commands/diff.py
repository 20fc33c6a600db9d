import signal
import sys

import click

from weir.commands import target_option


@click.command()
@click.argument("releases", nargs=-1, metavar="[A B]")
@click.option("--markdown", is_flag=True, help="Write Markdown, for a pull request.")
@click.option("--limit", type=click.IntRange(0, 10**9), default=3, show_default=True, help="Examples of each kind.")
@click.option("--vars", "variables", help="As for dbt build.")
@target_option
def command(releases: tuple[str, ...], markdown: bool, limit: int, variables: str | None) -> None:
    """Show what readers would see change if the project were built now. Changes nothing.

    It builds on a private copy of the warehouse, and exits with 1 if that build is blocked.
    With A and B, each a release's id, a pin or "current", it compares those two instead.
    """
    from weir.dbt.project import find_home
    from weir.inspect.diff import layout
    from weir.inspect.diff.describe import describe

    if len(releases) not in (0, 2):
        raise click.UsageError("Name two releases, such as: weir diff 7 current. Or none, to try the next build.")
    if releases and variables:
        raise click.UsageError("--vars is for a build, and comparing two releases builds nothing. Leave it out.")
    # A job that is cancelled must not leave a copy of the warehouse behind.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    if releases:
        from weir.inspect.diff.released import between

        diff = between(find_home(), releases[0], releases[1], limit)
    else:
        from weir.inspect.diff.rehearsal import next_build

        diff = next_build(find_home(), variables, limit)
    click.echo("\n\n".join(map(layout.as_markdown if markdown else layout.as_text, describe(diff))))
    sys.exit(1 if diff.blockers else 0)
