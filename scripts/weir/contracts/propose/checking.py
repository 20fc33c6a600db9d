"""Check a proposal as a build would check its contract, before anything is written."""

from typing import NoReturn

from weir.contracts.loading import checked_contract
from weir.contracts.propose.columns import Column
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
    for column in columns:
        if column.name == settings.get("latest_by") and column.name not in settings["key"]:
            _require_order(column, settings["key"][0])


def _require_order(column: Column, key: str) -> None:
    """A row with no place in the order would lose to any other, however old."""
    if not column.is_moment and not column.is_number and column.data_type != "time":
        ask(
            f"--latest-by {column.name}: its values are not times or whole numbers, and as text 9 comes after 10.",
            "Name another column, or give the option that reads this one, such as --date-order or --null.",
            f"If its order as text is right, as a ULID's is, add --latest-by {key} and edit latest_by in the contract.",
        )
    if "from_path" not in column.settings:
        column.tests = ["not_null", *(test for test in column.tests if not test.startswith("not_null"))]
        if column.empty_rows:
            column.remark = f"latest_by: rows without it will be quarantined. {column.remark}".strip()


def refuse(mistake: str, *facts: str) -> NoReturn:
    ask(f"A build would say: {mistake}", *facts, "Give settings as options: --key, --latest-by, --pull KEY=VALUE.")
