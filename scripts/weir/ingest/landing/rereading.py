"""Accepted deliveries that were read with other settings than their contract now gives them. A person settles those."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.loading import find_contract
from weir.errors import WeirError
from weir.ingest.landing import log
from weir.ingest.landing.content import measure
from weir.ingest.landing.inbox import survey
from weir.ingest.landing.log import REREAD, Delivery, name_of
from weir.ingest.landing.settings import Readers
from weir.state import idle, warehouse
from weir.state.home import Home
from weir.text.names import literal
from weir.text.terminal import some

OLD_MARK = "Raw has their numbers with the old decimal mark. If the files are gone, undo the edit or discard them."


def blockers(connection: Connection, contracts: list[Contract], project: Path) -> Iterator[tuple[str, str]]:
    """Each with its feed."""
    for contract in contracts:
        if not (stale := _stale(connection, contract.feed, Readers(contract, project))):
            continue
        feed, names = contract.feed, sorted({name for names in stale.values() for name in names})
        lines = [
            f"{len(stale):,} accepted file(s) of {feed} were read with another {' and '.join(names)} "
            f"than {contract.file} now gives them: {_listed(list(stale))}."
        ]
        if limitable := [name for name in names if name in type(contract.settings).model_fields and name != "decimal"]:
            example = ", ".join(f"{name}: ..." for name in limitable)
            lines.append(f"To limit the edit to some files: for_files: [{{files: PATTERN, {example}}}]")
        lines.append(f"To read them again, from the inbox: weir reread {feed}")
        keep = f"To keep their text as it was read: weir reread {feed} --keep"
        lines.append(OLD_MARK if "decimal" in names else keep)
        yield feed, "\n".join(lines)


def reread(home: Home, project: Path, feed: str, keep: bool) -> str:
    """Say what the next build will do."""
    with warehouse.open_built(home, read_only=False, needs="audit.questions") as connection:
        contract = find_contract(list(warehouse.stored_contracts(connection).values()), feed)
        reading = Readers(contract, project)
        stale = _stale(connection, feed, reading)
        if not stale:
            raise WeirError(
                f"The last build found no accepted file of {feed} that was read with other settings. "
                "If you have edited the contract since, run: dbt build"
            )
        present = _present(home.inbox, contract, list(stale))
        if keep:
            kept = [each for each in stale if each.file_state != REREAD or each not in present]
            if misread := [each for each in kept if "decimal" in stale[each]]:
                raise WeirError(f"{_listed(misread)} cannot be kept. {OLD_MARK}")
            entries = [replace(each, reader=reading.of(each.path).kept(each.reader)) for each in kept]
            said = f"{len(entries):,} file(s) of {feed} stay as they were read."
        else:
            entries = [replace(each, file_state=REREAD) for each in stale if each in present]
            said = f"The next dbt build reads {len(entries):,} file(s) of {feed} again."
            if gone := [each for each in stale if each not in present]:
                advice = (
                    f"The inbox no longer has the content of {_listed(gone)}.\n"
                    f"Put it back, and run this again. To keep the text as it was read: weir reread {feed} --keep"
                )
                if not entries:
                    raise WeirError(advice)
                said += f"\n{advice}"
        idle.forget(home)
        with warehouse.transaction(connection):
            log.store(connection, entries)
    return said


def _stale(connection: Connection, feed: str, reading: Readers) -> dict[Delivery, tuple[str, ...]]:
    accepted = f"select delivery_id from audit.deliveries where status = 'accepted' and feed = {literal(feed)}"
    deliveries = log.load(connection, f"delivery_id in ({accepted})")
    return {each: names for each in deliveries if (names := reading.of(each.path).differences(each.path, each.reader))}


def _present(inbox: Path, contract: Contract, deliveries: list[Delivery]) -> set[Delivery]:
    """Those whose content is in the inbox under their name."""
    names = {each.name for each in deliveries}
    files = [(name_of(arrival.path), arrival.file) for arrival in survey(inbox, [contract]).arrivals]
    found = {(name, measure(file).sha256) for name, file in files if name in names}
    return {each for each in deliveries if (each.name, each.content) in found}


def _listed(deliveries: list[Delivery]) -> str:
    return some([each.path + f" (revision {each.revision})" * (each.revision > 1) for each in deliveries])
