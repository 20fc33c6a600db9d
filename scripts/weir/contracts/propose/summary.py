"""Tell the user what was proposed, and what needs their judgement. No value from the files is shown."""

from collections.abc import Iterator

from tabulate import tabulate

from weir.contracts.propose.proposal import Proposal
from weir.dbt.macros import Macros


def summary(proposal: Proposal, skipped: list[str]) -> str:
    rows = [(column.name, column.data_type, column.empty_rows, column.remark) for column in proposal.columns]
    table = tabulate(rows, headers=("column", "type", "empty", ""), intfmt=",", disable_numparse=[0] if rows else False)
    parts = [f"Read {proposal.extent}.", table, "\n".join(_notes(proposal, skipped))]
    return "\n\n".join(filter(None, parts))


def _notes(proposal: Proposal, skipped: list[str]) -> Iterator[str]:
    if skipped:
        yield f"Left out, as in no known format or not in --files: {', '.join(skipped)}."
    for source in proposal.sources:
        if source.same_as and (source.records or source.is_duplicate):
            fate = "will count once" if source.is_duplicate else "counts too, as its path tells them apart"
            yield f"{source.name} has the same bytes as {source.same_as}, and {fate}."
        if source.malformed:
            limit = f" A file is held if that is over {Macros().reject_ratio()['max']:.0%} of it."
            yield (
                f"{source.name}: {source.malformed:,} of {source.records:,} records are malformed, and "
                f"will be quarantined.{'' if proposal.settings.get('extract') == 'events' else limit}"
            )
    yield from proposal.notes
    if not proposal.is_dated and proposal.is_undecided:
        yield "If a file is overwritten, the build holds it until the contract has key, extract or when_overwritten."
    if key := proposal.likely_key:
        fate = "stops the build" if proposal.is_guarded else "counts twice"
        fate = "is not matched to its last version" if proposal.settings.get("extract") == "full" else fate
        yield f"{key.name} could be the key. Until the contract says so, a row that is sent again {fate}."
        if key.resent:
            yield f"Rows that repeat the {key.name} of another file, and that such a key would replace: {key.resent:,}."
