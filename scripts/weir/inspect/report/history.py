"""The section on recent runs, each with the figures of its own time."""

from contextlib import suppress

from duckdb import DuckDBPyConnection as Connection

from weir.inspect.report.verdict import outcome
from weir.privacy.masking import Row
from weir.state import runs, warehouse
from weir.state.home import Home

RUNS = 14


def recent(connection: Connection) -> list[Row]:
    query = f"select run_number, run_id, started_at, outcome from audit.runs order by run_number desc limit {RUNS}"
    return warehouse.records(connection, query)


def described(home: Home, run: Row) -> Row:
    """An earlier blocker is counted and not quoted, as it may name a value that has become personal since."""
    words = run["outcome"].capitalize() if run["outcome"] else "Interrupted"
    known = dict.fromkeys(["files", "rows", "share", "blockers"]) | {"words": words, "tone": ""}
    with suppress(OSError, ValueError):
        record = runs.read(home, run["run_id"])
        files = [file for file in record.get("files", []) if file.get("is_new")]
        rows, rejected = (sum(file[count] for file in files) for count in ("rows_received", "rows_quarantined"))
        known["words"], known["tone"] = outcome(record)
        known |= {"files": len(files), "rows": rows, "share": rejected / rows if rows else None}
        known["blockers"] = len(record.get("blockers", []))
    return run | known
