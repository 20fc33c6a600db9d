"""Each build's record, `audit/<run id>.json`. It can be read while the warehouse is in use."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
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


def last_release(connection: Any) -> int:
    """The highest release id that any run has seen, or 0."""
    query = "select coalesce(max(cast(release_id as bigint)), 0) from audit.runs"
    return int(connection.execute(query).fetchall()[0][0])


def write(home: Home, record: dict[str, Any]) -> None:
    with _writing(home, record) as file:
        write_atomically(file, json.dumps(record, indent=2, default=str))
        write_atomically(home.audit / LATEST, record["run_id"])


def rehearse(home: Home, record: dict[str, Any]) -> None:
    """Fail now if `write` would fail later. The latest run stays as it is."""
    with _writing(home, record) as file:
        write_atomically(file, json.dumps(record, indent=2, default=str))
        file.unlink()
        write_atomically(home.audit / LATEST, latest_id(home) or "")


@contextmanager
def _writing(home: Home, record: dict[str, Any]) -> Iterator[Path]:
    try:
        yield home.audit / f"{record['run_id']}.json"
    except OSError as error:
        state = f"Release {record['release']} was" if record.get("is_new_release") else "Nothing was"
        raise WeirError(
            f"Could not write this run's record in {home.audit}: {error}.\n"
            f"{state} published. Make that a folder which can be written to and has room, then run: dbt build"
        ) from error


def read(home: Home, run_id: str) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((home.audit / f"{run_id}.json").read_bytes())
    return record


def latest_id(home: Home) -> str | None:
    return (home.audit / LATEST).read_text() or None if (home.audit / LATEST).is_file() else None


def carried(home: Home) -> dict[str, Any]:
    """What the last run that tried to publish knew of the readers' side. Each record hands it on to the next."""
    try:
        record = latest(home)
    except (WeirError, OSError, ValueError):
        return {}
    return {name: record[name] for name in ("groups", "shown_contracts", "withheld_columns") if name in record}


def latest(home: Home) -> dict[str, Any]:
    try:
        return read(home, str(latest_id(home)))
    except (FileNotFoundError, NotADirectoryError):
        raise WeirError(f"No build has finished in {home.root} yet. Run: dbt build") from None
