"""Pulled files are weir's own. Once they have landed, the warehouse takes over their position and they go."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.ingest.pull import journal
from weir.ingest.pull.journal import Entry, Journal
from weir.state.files import file_state
from weir.state.home import Home


def mend(home: Home, contracts: list[Contract]) -> None:
    for each in _journals(home, contracts):
        each.mend()


def failures(home: Home, contracts: list[Contract]) -> Iterator[tuple[str, str]]:
    """Each feed whose last pull failed, with the reason. Its tables would be stale."""
    for each in _journals(home, contracts):
        if each.failure.exists():
            problem, command = each.failure.read_text("utf-8"), f"weir pull {each.feed}"
            retry = f"\nweir watch tries again by itself. Without it:\n  {command}"
            yield each.feed, problem if f"{command} --reset" in problem else problem + retry


def settle(connection: Connection, home: Home, contracts: list[Contract]) -> list[Path]:
    """Give the files that can go. One that is held or refused stays, to be read again after an edit."""
    landed = journal.landed(connection)
    return [file for each in _journals(home, contracts) for file in _settle(connection, each, landed.get(each.feed))]


def _settle(connection: Connection, of: Journal, last: Entry | None) -> Iterator[Path]:
    entries = of.entries()
    is_needed = _landed_files(connection, [file for entry in entries for file in of.paths(entry)])
    last, *later = of.chain(last or Entry())
    if done := list(takewhile(lambda entry: set(of.paths(entry)) <= is_needed.keys(), later)):
        journal.store(connection, of.feed, last := done[-1])
    for entry in entries:
        if entry.serial <= last.serial:
            yield from (file for file in of.paths(entry) if not is_needed.get(file, True))
            if not any(is_needed.get(file) for file in of.paths(entry)):
                yield of.file_of(entry)


def _journals(home: Home, contracts: list[Contract]) -> list[Journal]:
    """A home that only borrows an inbox, as a trial does, must leave it as it is."""
    return [Journal(home, each) for each in contracts if each.settings.pull and not home.inbox_is_borrowed]


def _landed_files(connection: Connection, files: list[Path]) -> dict[Path, bool]:
    """Those that landed as they now are, even as an archive or a control file, and whether they are still needed."""
    query = """
        select state, bool_or(coalesce(judged.status, 'pending') in ('held', 'refused', 'pending'))
        from (select delivery_id, unnest(string_split(file_state, ' ')) as state from raw._deliveries) as log
        left join audit.deliveries as judged using (delivery_id)
        where state in (select unnest(?::varchar[]))
        group by state
    """
    states = {file: file_state(file) for file in files}
    found = dict(connection.execute(query, [list(states.values())]).fetchall())
    return {file: found[state] for file, state in states.items() if state in found}
