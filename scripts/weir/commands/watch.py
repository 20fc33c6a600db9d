import signal

import click

from weir.commands import dbt_option, target_option
from weir.dbt.project import find_home


@click.command()
@click.option(
    "--every",
    default=60.0,
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="The time between pulls of a table, an API or a store; 60 unless given. Streams are pulled in each cycle.",
)
@target_option
@dbt_option("--project-dir")
@dbt_option("--profiles-dir")
@dbt_option("--profile")
def command(every: float) -> None:
    """Pull, build and alert in a loop, and serve the webhooks. SIGTERM or Ctrl-C ends it after the build in hand."""
    signals: list[int] = []

    def stop(number: int, frame: object) -> None:
        signals.append(number)
        signal.signal(number, signal.SIG_DFL)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    from weir.watch.loop import watch

    watch(find_home(), every, lambda: bool(signals))
