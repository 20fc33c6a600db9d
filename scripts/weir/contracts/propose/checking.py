"""Check a proposal as a build would check its contract, before anything is written."""

from typing import NoReturn

from weir.contracts.loading import checked_contract
from weir.contracts.propose.proposal import Proposal
from weir.contracts.propose.spelling import ask
from weir.contracts.schema import Node
from weir.errors import WeirError
from weir.text.names import fold


def check(feed: str, proposal: Proposal) -> None:
    """`latest_by` may be spelled as the files spell it, and becomes its column's name."""
    settings, columns = proposal.settings, proposal.columns
    if given := settings.get("latest_by"):
        settings["latest_by"] = next((each.name for each in columns if fold(each.landed_as) == fold(given)), given)
    listed: list[Node] = [{"name": each.name, "data_type": each.data_type, "meta": each.settings} for each in columns]
    try:
        checked_contract(feed, "the proposal", settings, listed)
    except WeirError as error:
        refuse(str(error).partition(": ")[2], f"The columns are: {', '.join(each.name for each in columns)}.")


def refuse(mistake: str, *facts: str) -> NoReturn:
    ask(f"A build would say: {mistake}", *facts, "Give settings as options: --key, --latest-by, --pull KEY=VALUE.")
