"""How things stand, for a monitor. Like an alert it has no value from a file, and it never opens the warehouse."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from weir.alerts.ledger import NAME, Ledger
from weir.publish.releases import current_id
from weir.state import idle, runs
from weir.state.home import Home


def status(project: Path, home: Home) -> dict[str, Any]:
    """Every key is there whatever became of the last build, and before the first."""
    record = runs.latest(home) if runs.latest_id(home) else {}
    finished = datetime.fromisoformat(record["finished_at"]) if record else None
    release, missing = current_id(home.published), record.get("missing_deliveries", {})
    return {
        "outcome": record.get("outcome"),
        "run_id": record.get("run_id"),
        "finished_at": finished.isoformat(timespec="seconds") if finished else None,
        "seconds_since": int((datetime.now(UTC) - finished).total_seconds()) if finished else None,
        "is_up_to_date": bool(idle.unchanged(home, project)),
        "release": release,
        "is_rolled_back": bool(release and record.get("release") and release != record["release"]),
        "blockers": len(record.get("blockers", [])),
        "groups": {
            group["name"]: {
                "is_behind": bool(group["reason"]),
                "behind_since": group["behind_since"] and group["behind_since"].replace(" ", "T") + "+00:00",
                "tables": group["tables"],
                "feeds": group["feeds"],
            }
            for group in record.get("groups", [])
        },
        "feeds": {
            counts["feed"]: {
                "is_blocked": counts["feed"] in record.get("blocked_feeds", {}),
                **missing.get(counts["feed"], {"gaps": [], "overdue_from": None}),
                **{name: count for name, count in counts.items() if name != "feed"},
            }
            for counts in record.get("feeds", [])
        },
        "findings": [
            {name: finding[name] for name in ("feed", "test", "column_name", "period", "status")}
            for finding in record.get("findings", [])
        ],
        "unsent_alerts": sum(map(len, Ledger.read(home.root / NAME).unsent.values())),
    }
