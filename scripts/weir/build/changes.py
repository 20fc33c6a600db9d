"""What a build takes from the rows that readers have, and the questions that must be answered first, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build.advice import decision, to_paste
from weir.state import warehouse

CAUSES = {
    "deleted": "deleted",
    "quarantined": "now in quarantine",
    "replaced": "replaced by later rows with other values",
    "superseded": "in files that a later one replaces",
    "discarded": "in files that were discarded",
    "duplicate": "in files that are now duplicates",
    "read again": "read again from their files",
}


def of_run(connection: Connection, feeds: list[str]) -> list[dict[str, Any]]:
    query = "select * exclude (hidden) from audit.changes where list_contains(?, feed) order by feed, cause"
    return warehouse.records(connection, query, feeds)


def restated_files(connection: Connection) -> list[dict[str, Any]]:
    """Those that counted in no earlier release and do now, though they are not new."""
    query = """
        select path, was.status as was from audit.deliveries as now join raw._published as was using (delivery_id)
        where now.status = 'accepted' and was.status in ('duplicate', 'superseded', 'discarded') order by path
    """
    return warehouse.records(connection, query)


def note_published(connection: Connection, run_id: str, feeds: list[str]) -> None:
    """Keep these feeds' counts as readers see them. That run must be the last to have written the audit."""
    counts = "delivery_id, status, landed_in, rows_accepted, rows_quarantined, rows_deleted, rows_changed"
    run = "select run_number from audit.runs where run_id = ?"
    shown = "from audit.deliveries where list_contains(?, feed)"
    with warehouse.transaction(connection):
        connection.execute(f"delete from raw._published where delivery_id in (select delivery_id {shown})", [feeds])
        connection.execute(f"insert into raw._published select {counts}, ({run}) {shown}", [run_id, feeds])


def lines(changes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for change in changes:
        more = f" and {change['files'] - 1:,} more" if change["files"] > 1 else ""
        lost = f", with {change['lost']:,} fewer" if change["cause"] == "superseded" and change["lost"] else ""
        yield f"- {change['feed']}: {change['row_count']:,} {CAUSES[change['cause']]}{lost} ({change['path']}{more})"


def blockers(connection: Connection, contract_files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each with its feed."""
    query = "select * from audit.questions where list_contains(?, feed) order by all"
    for asked in warehouse.records(connection, query, list(contract_files)):
        feed, count, out_of, path = asked["feed"], asked["row_count"], asked["out_of"], asked["path"]
        if asked["kind"] == "loss":
            lines = [
                f"{feed} would lose {count:,} of its {out_of:,} published rows, more than weir.max_loss allows.",
                to_paste("Undo the cause, shown above, or accept the loss", decision("accept", feed)),
            ]
        elif asked["kind"] == "tie":
            lines = [
                f"{path} and {asked['other_path']} disagree on {count:,} key(s), and nothing says which is later.",
                f"Set latest_by in {contract_files[feed]}, or put their date, time or number in its pattern for files.",
                to_paste("To do without the first", decision("discard", path)),
                to_paste("To do without the second", decision("discard", asked["other_path"])),
            ]
        else:
            lines = [
                f"{out_of:,} key(s) are missing from {path}, which has {count:,} row(s) whose key cannot be read.",
                to_paste("Deliver a corrected file or, to delete those keys", decision("accept", path)),
            ]
        yield feed, "\n".join(lines)
