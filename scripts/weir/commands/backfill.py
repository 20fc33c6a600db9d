import sys
from datetime import datetime

import click

from weir.dbt.command import run_dbt
from weir.dbt.project import find_home
from weir.errors import WeirError

DATE = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.argument("feed")
@click.option("--from", "first", type=DATE, required=True, help="The first event date.")
@click.option("--to", "last", type=DATE, required=True, help="The last event date.")
def command(feed: str, first: datetime, last: datetime) -> None:
    """Screen a window of a feed again from raw, build, and show its counts and totals before and after."""
    from weir.build import backfill
    from weir.state import idle, warehouse
    from weir.text import terminal

    if first > last:
        raise WeirError(f"--from {first.date()} is after --to {last.date()}. Swap them.")
    home, window = find_home(), (first.date(), last.date())
    with warehouse.open_built(home, read_only=False) as connection:
        contract = warehouse.built_contract(connection, feed)
        before = backfill.measure(connection, contract, *window)
        idle.forget(home)
        reopened = backfill.reopen(connection, contract, *window)

    code = run_dbt("build")

    with warehouse.open_built(home) as connection:
        after = backfill.measure(connection, warehouse.built_contract(connection, feed), *window)
    rows = [{"": name, "before": before.get(name), "after": after.get(name)} for name in before | after]
    click.echo(f"\n{feed}, {window[0]} to {window[1]}: rows of {reopened:,} deliveries.\n\n{terminal.table(rows)}")
    sys.exit(code)
