"""A feed that mirrors a table starts again after a discard, since its source sends no change twice."""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.ingest.pull import journal
from weir.state import warehouse
from weir.state.home import Home

EVER_DISCARDED = """
    select feed, path, max(decision_number) as number, max_by(decision, decision_number) = 'discard' as still_is
    from raw._decisions inner join raw._deliveries using (path, sha256)
    group by feed, path having bool_or(decision = 'discard')
"""


def is_mirror(contract: Contract) -> bool:
    """Not events or a store's files, where a discard means just those."""
    source = contract.settings.pull
    return bool(source and not source.brings_files and contract.settings.extract != "events")


def latest(connection: Connection) -> dict[str, int]:
    """By feed, the number of the last decision that discarded a file, or undid that."""
    return dict(_ask(connection, f"select feed, max(number) from ({EVER_DISCARDED}) group by feed"))


def paths(connection: Connection) -> dict[str, str]:
    """The feed of each file that is discarded, even if no build has yet acted on that."""
    return dict(_ask(connection, f"select path, feed from ({EVER_DISCARDED}) where still_is"))


def blockers(connection: Connection, home: Home, contracts: list[Contract]) -> Iterator[tuple[str, str]]:
    if home.inbox_is_borrowed or not (feeds := [each.feed for each in contracts if is_mirror(each)]):
        return
    decided, landed = latest(connection), journal.landed(connection)
    for feed in feeds:
        if feed in landed and landed[feed].after_discard != decided.get(feed, 0):
            problem = f"{feed} may differ from its source, as it has not been pulled whole since a file was discarded."
            yield feed, f"{problem}\nTo pull it and build:\n  weir run"


def _ask(connection: Connection, query: str) -> list[Any]:
    return connection.execute(query).fetchall() if warehouse.has_table(connection, "raw._decisions") else []
