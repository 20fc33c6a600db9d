import sys

import click

from weir.commands import dbt_option, target_option
from weir.errors import WeirError


@click.command()
@click.argument("feed", required=False)
@click.option("--reset", is_flag=True, help="Fetch nothing: forget how far FEED has come, and drop its slot if any.")
@target_option
@dbt_option("--project-dir")
@dbt_option("--profiles-dir")
def command(feed: str | None, reset: bool) -> None:
    """Fetch what is new into the inbox, for FEED or for every feed that has a pull setting."""
    from weir.build import fetching, running
    from weir.contracts.loading import find_contract
    from weir.dbt.project import find_home
    from weir.ingest.pull import pulling

    if reset and not feed:
        raise WeirError("Say which feed to reset: weir pull FEED --reset")
    home, contracts = find_home(), fetching.parsed_contracts()
    with running.alone(home):
        outlets = pulling.outlets(home, [find_contract(contracts, feed)] if feed else contracts)
        if not outlets:
            raise WeirError(f"{feed or 'This project'} has no pull setting. To make a feed with one: weir add FEED URL")
        if reset:
            pulling.reset(outlets[0])
            click.echo(f"The next pull of {feed} starts from all that its source then has.")
        elif not fetching.pull_each(outlets):
            sys.exit(1)
        elif not any(outlet.delivered for outlet in outlets):
            click.echo("Nothing is new.")
