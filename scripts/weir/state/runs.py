"""Each build's record, `audit/<run id>.json`. It can be read while the warehouse is in use."""

import json
from datetime import datetime
from typing import Any

from weir.errors import WeirError
from weir.state.files import write_atomically
from weir.state.home import Home

LATEST = ".latest"


def begin(connection: Any, run_id: str, started_at: datetime) -> int:
    """Give the run's number."""
    query = """
        insert into audit.runs (run_number, run_id, started_at)
        select coalesce(max(run_number), 0) + 1, ?, ? from audit.runs returning run_number
    """
    return int(connection.execute(query, [run_id, started_at]).fetchall()[0][0])


def write(home: Home, record: dict[str, Any]) -> None:
    write_atomically(home.audit / f"{record['run_id']}.json", json.dumps(record, indent=2, default=str))
    write_atomically(home.audit / LATEST, record["run_id"])


def read(home: Home, run_id: str) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((home.audit / f"{run_id}.json").read_bytes())
    return record


def latest_id(home: Home) -> str | None:
    return (home.audit / LATEST).read_text() if (home.audit / LATEST).exists() else None


def latest(home: Home) -> dict[str, Any]:
    try:
        return read(home, str(latest_id(home)))
    except FileNotFoundError:
        raise WeirError(f"No build has finished in {home.root} yet. Run: dbt build") from None
