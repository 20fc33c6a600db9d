"""Record a person's decision about a delivery. The next build acts on it."""

from pathlib import Path
from typing import Any, Literal

from duckdb import DuckDBPyConnection as Connection

from weir.errors import WeirError
from weir.state import idle, warehouse
from weir.state.home import Home


def decide(home: Home, path: str, revision: int | None, decision: Literal["accept", "discard"], reason: str) -> str:
    """Give the delivery's path within the inbox.

    To accept a file that is already let in is to accept the findings that now block on it, and nothing more.
    Each is recorded under its fingerprint, in place of the file's checksum.
    """
    if not reason.strip():
        raise WeirError("A decision is recorded with its reason. Give one with --reason.")
    with warehouse.open_built(home, read_only=False) as connection:
        delivery = find_delivery(connection, home, path, revision)
        if decision == "accept" and delivery["refusal"]:
            raise WeirError(
                f"{delivery['path']} has no rows to accept, as it was refused: {delivery['refusal']}\n"
                "Deliver a corrected file, change the contract, or discard it."
            )
        found = _blocking_findings(connection, delivery) if decision == "accept" else []
        idle.forget(home)
        for checksum in found or [delivery["sha256"]]:
            connection.execute(
                "insert into raw._decisions "
                "select coalesce(max(decision_number), 0) + 1, ?, ?, ?, ?, localtimestamp from raw._decisions",
                [delivery["path"], checksum, decision, reason],
            )
    return str(delivery["path"])


def _blocking_findings(connection: Connection, delivery: dict[str, Any]) -> list[str]:
    """None if the delivery is held, or was discarded since the last build: it is then the thing to accept."""
    query = """
        select distinct findings.fingerprint
        from audit.findings as findings
        inner join audit.deliveries as deliveries using (path)
        where findings.status = 'blocking' and deliveries.delivery_id = ? and deliveries.status = 'accepted'
            and 'discard' is distinct from (
                select max_by(decision, decision_number) from raw._decisions as decisions
                where decisions.path = deliveries.path and decisions.sha256 = deliveries.sha256
            )
        order by all
    """
    return [fingerprint for (fingerprint,) in connection.execute(query, [delivery["delivery_id"]]).fetchall()]


def find_delivery(connection: Connection, home: Home, path: str, revision: int | None) -> dict[str, Any]:
    """`path` is relative to the inbox, or a real path to a file in it. The default is its latest revision."""
    file, inbox = Path(path).resolve(), home.inbox.resolve()
    path = file.relative_to(inbox).as_posix() if file.is_relative_to(inbox) else path
    query = "select * from raw._deliveries where path = $1 and revision = coalesce($2, revision) order by revision"
    if found := warehouse.records(connection, query, path, revision):
        return found[-1]
    what = f"Revision {revision} of {path}" if revision else path
    raise WeirError(
        f"{what} has not been landed. Give a path as audit.deliveries has it (FEED/FILE); "
        "a new file lands with: dbt build"
    )
