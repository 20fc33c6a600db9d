"""Each build's record, `audit/<run id>.json`. It can be read while the warehouse is in use."""

import json
from typing import Any

from weir.errors import WeirError
from weir.state.files import write_atomically
from weir.state.home import Home

LATEST = ".latest"


def write(home: Home, record: dict[str, Any]) -> None:
    write_atomically(home.audit / f"{record['run_id']}.json", json.dumps(record, indent=2, default=str))
    write_atomically(home.audit / LATEST, record["run_id"])


def read(home: Home, run_id: str) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((home.audit / f"{run_id}.json").read_bytes())
    return record


def latest(home: Home) -> dict[str, Any]:
    try:
        return read(home, (home.audit / LATEST).read_text())
    except FileNotFoundError:
        raise WeirError(f"No build has finished in {home.root} yet. Run: dbt build") from None
