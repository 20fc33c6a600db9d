"""`weir sample`: write an inbox to try weir on."""

from datetime import datetime
from pathlib import Path

import click
from tabulate import tabulate

from weir.scaffold.sample.generate import Options, generate

COLUMNS = ("files", "received", "accepted", "quarantined", "replaced", "warned")


@click.command(context_settings={"show_default": True})
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--days", type=click.IntRange(min=1), default=Options.days, help="Days of trade.")
@click.option(
    "--rows-per-day",
    type=click.IntRange(min=1),
    default=Options.rows_per_day,
    help="Till lines on an average day.",
)
@click.option("--seed", type=click.IntRange(min=0), default=Options.seed, help="Picks one chain of many.")
@click.option("--start", type=click.DateTime(["%Y-%m-%d"]), default=str(Options.start), help="The first day.")
def command(folder: Path, days: int, rows_per_day: int, seed: int, start: datetime) -> None:
    """Write DIR/inbox for an invented 200-store chain.

    A few rows are faulty on purpose, and DIR/planted_faults.csv lists them. The same arguments give the
    same bytes.
    """
    truth = generate(folder, Options(days, rows_per_day, seed, start.date()))
    rows = [(feed, *(getattr(counts, name) for name in COLUMNS)) for feed, counts in truth.counts.items()]
    click.echo(tabulate(rows, headers=("feed", *COLUMNS), intfmt=","))
    if truth.missing_report:
        store, month = truth.missing_report
        click.echo(f"\nStore {store} sent no monthly report for {month}.")
    click.echo(f"\nWrote {folder / 'inbox'}. Its faults are listed in {folder / 'planted_faults.csv'}.")
