"""Accepted deliveries that were read with other settings than their contract now gives them. A person settles those."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.loading import find_contract
from weir.errors import WeirError
from weir.ingest.landing import log
from weir.ingest.landing.content import measure, unpacked_name
from weir.ingest.landing.log import REREAD, Delivery
from weir.ingest.landing.settings import Readers
from weir.state import idle, warehouse
from weir.state.home import Home
from weir.text.names import literal
from weir.text.terminal import some


def blockers(connection: Connection, contracts: list[Contract], project: Path) -> Iterator[str]:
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
        lines.append(f"To keep their text as it was read: weir reread {feed} --keep")
        if "decimal" in names:
            lines.append(
                "That text has its stored numbers in the old decimal mark, so 1.234 and 1,234 would be misread."
            )
        yield "\n".join(lines)


def reread(home: Home, project: Path, feed: str, keep: bool) -> str:
    """Say what the next build will do."""
    with warehouse.open_built(home, read_only=False, needs="audit.questions") as connection:
        reading = Readers(find_contract(list(warehouse.stored_contracts(connection).values()), feed), project)
        stale = list(_stale(connection, feed, reading))
        if not stale:
            raise WeirError(
                f"The last build found no accepted file of {feed} that was read with other settings. "
                "If you have edited the contract since, run: dbt build"
            )
        if keep:
            entries = [
                replace(each, reader=reading.of(each.path).kept(each.reader))
                for each in stale
                if each.file_state != REREAD or not _is_in(home.inbox, each)
            ]
            said = f"{len(entries):,} file(s) of {feed} stay as they were read."
        else:
            entries = [replace(each, file_state=REREAD) for each in stale if _is_in(home.inbox, each)]
            said = f"The next dbt build reads {len(entries):,} file(s) of {feed} again."
            found = {entry.delivery_id for entry in entries}
            if gone := [each for each in stale if each.delivery_id not in found]:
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


def _is_in(inbox: Path, delivery: Delivery) -> bool:
    name = unpacked_name(delivery.path)
    paths = dict.fromkeys([delivery.path, name, f"{name}.gz"])
    return any(measure(inbox / path).sha256 == delivery.content for path in paths)


def _listed(deliveries: list[Delivery]) -> str:
    return some([each.path + f" (revision {each.revision})" * (each.revision > 1) for each in deliveries])
