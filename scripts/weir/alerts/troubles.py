"""What is wrong after a run, and whom it concerns.

An alert leaves the machine, so it is made of names from the project's code, dates and counts. No error's message,
failing row or finding's figure is in one, and a file's name and reason only where its feed has no personal column.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.alerts.trouble import STOPPED, Trouble
from weir.build import marked
from weir.contracts import Contract
from weir.state import warehouse
from weir.text.terminal import SHOWN, some

Record = Mapping[str, Any]

ASK = "weir status says why."
_CODE_FILE = re.compile(r"\w[\w./-]*/[\w.-]+\.(?:sql|ya?ml|py)\b")


@dataclass(frozen=True)
class _Run:
    record: Record
    contracts: dict[str, Contract]

    def concerned(self, feed: str, with_owners: bool = True) -> list[str]:
        """Its own people, and the owners of the groups that stand on it."""
        settings = self.contracts[feed].settings if feed in self.contracts else None
        names = [*settings.contacts, *filter(None, [settings.owner])] if settings else []
        return names + owners([g for g in self.record.get("groups", []) if with_owners and feed in g["feeds"]])

    def is_personal(self, feed: str) -> bool:
        return feed not in self.contracts or self.contracts[feed].has_personal_columns


def of_run(connection: Connection, record: Record) -> list[Trouble]:
    """For a run that reached its last hook, and was the last to write the audit."""
    run = _Run(record, warehouse.stored_contracts(connection))
    found = [*_blocked(run), *_held_back(run)]
    if record["outcome"] == "failed" and not found:
        found.append(replace(STOPPED, details=[_in_code(record["blockers"][0])]))
    return [*found, *_late(run), *_anomalous(connection, run)]


def of_marked_rows(connection: Connection, record: Record, since: str) -> tuple[list[Trouble], str]:
    """Those that any build has found after that time, and the time of the last."""
    run, found = _Run(record, warehouse.stored_contracts(connection)), defaultdict(list)
    alerts = marked.rows(connection, "cast(started_at as varchar) > ?", since)
    for alert in alerts:
        found[alert["feed"]].append(marked.sentence(alert, with_place=not run.is_personal(alert["feed"])))
    news = [Trouble("marked", feed, "", lines, run.concerned(feed)) for feed, lines in found.items()]
    return news, max([since, *(alert["found_at"] for alert in alerts)])


def owners(groups: Sequence[Record]) -> list[str]:
    return [str(group["owner"][key]) for group in groups for key in ("email", "name") if group["owner"].get(key)]


def _blocked(run: _Run) -> Iterator[Trouble]:
    for feed in sorted(run.record["blocked_feeds"]):
        files = [f for f in run.record["files"] if f["feed"] == feed and f["status"] in ("held", "refused")]
        details = [_file(file, run.is_personal(feed)) for file in files[:SHOWN]]
        details += [f"{len(files) - SHOWN:,} more files are stopped."] if files[SHOWN:] else []
        people = run.concerned(feed, with_owners=False)
        yield Trouble("blocked", feed, "", details or [_cause(feed, run.record["blocked_feeds"][feed])], people)


def _cause(feed: str, blocker: str) -> str:
    """A source's own words could hold an address or a secret, so none is repeated."""
    if not blocker.startswith(f"{feed} could not be pulled."):
        return "Its data has not passed every check."
    lost = ", and events are lost" if f"{feed} could not be pulled. Events are lost" in blocker else ""
    return f"It could not be pulled{lost}. {ASK}"


def _file(file: Record, is_personal: bool) -> str:
    rejected = f" {file['rows_quarantined']:,} of its rows are rejected." if file["rows_quarantined"] else ""
    if is_personal:
        return f"A file{' of ' + file['batch_date'] if file['batch_date'] else ''} is {file['status']}.{rejected}"
    return f"{file['path']} is {file['status']}: {file['reason'].rstrip('.')}.{rejected}"


def _held_back(run: _Run) -> Iterator[Trouble]:
    blocked = run.record["blocked_feeds"]
    for group in run.record.get("groups", []):
        if reason := group["reason"]:
            if feeds := [feed for feed in sorted(blocked) if feed in group["feeds"] or blocked[feed] == reason]:
                reason = f"It waits for the feed {some(feeds)}."
            elif any(blocker.startswith(reason) for blocker in run.record["blockers"]):
                reason = _in_code(reason)
            stale = f"Readers keep the last good rows of {some(group['tables'])}, since {group['behind_since']} UTC."
            yield Trouble("held", group["name"], "", [reason, stale], owners([group]))


def _in_code(blocker: str) -> str:
    file = _CODE_FILE.search(blocker.partition("\n")[0])
    return f"Something in {file[0]} has not passed. {ASK}" if file else ASK


def _late(run: _Run) -> Iterator[Trouble]:
    for feed, missing in run.record["missing_deliveries"].items():
        if first := missing["overdue_from"]:
            yield Trouble("overdue", feed, "", [f"No file has come from {first} on."], run.concerned(feed))
        for gap in missing["gaps"]:
            yield Trouble("missing", feed, gap, [], run.concerned(feed))


def _anomalous(connection: Connection, run: _Run) -> Iterator[Trouble]:
    """A warning about an old period stays in the audit for good, so it counts only while it is new or the latest."""
    query = """
        select feed, test || coalesce(' of ' || column_name, '') as what, cast(max(period) as varchar)
        from audit.findings
        left join (
            select check_name, max(period) as latest from audit.verdicts where status <> 'open' group by check_name
        ) using (check_name)
        where status = 'blocking' or status = 'warning' and (raised_in = ? or period is not distinct from latest)
        group by all order by all
    """
    for feed, what, period in connection.execute(query, [run.record["run_number"]]).fetchall():
        details = [f"The test {what} finds {period or 'the data'} unusual."]
        yield Trouble("anomalous", feed, what, details, run.concerned(feed))
