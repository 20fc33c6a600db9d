"""Record a person's decision about a delivery, or about what blocks a feed. The next build acts on it."""

from pathlib import Path
from typing import Any, Literal

from duckdb import DuckDBPyConnection as Connection

from weir.errors import WeirError
from weir.state import idle, warehouse
from weir.state.home import Home

FINDINGS = "select fingerprint from audit.findings where status = 'blocking' and path = $1"
LOSSES = "select fingerprint from audit.questions where kind = 'loss' and feed = split_part($1, '/', 1)"


def decide(home: Home, path: str, revision: int | None, decision: Literal["accept", "discard"], reason: str) -> str:
    """Say what was decided. `path` may be a feed's name, to accept its loss.

    To accept a file that is already let in is to accept the findings and the loss that now block, and nothing more.
    Each is recorded under its fingerprint, in place of the file's checksum.
    """
    require_reason(reason)
    with warehouse.open_built(home, read_only=False, needs="audit.questions") as connection:
        note = ""
        if decision == "accept" and path in warehouse.stored_contracts(connection):
            if not (checksums := _blocking(connection, LOSSES, path)):
                raise WeirError(
                    f"No loss blocked {path} in the last build. To accept a file, give its path: {path}/FILE"
                )
        else:
            delivery = find_delivery(connection, home, path, revision)
            path, checksums = delivery["path"], [delivery["sha256"]]
            if decision == "accept":
                checksums, note = _to_accept(connection, delivery)
        idle.forget(home)
        for checksum in checksums:
            record(connection, path, checksum, decision, reason)
    return (
        f"{path} is {decision}ed from the next dbt build on{', with any copies of it' * (decision == 'discard')}.{note}"
    )


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise WeirError("A decision is recorded with its reason. Give one with --reason.")


def record(connection: Connection, path: str, checksum: str, decision: str, reason: str) -> None:
    connection.execute(
        "insert into raw._decisions "
        "select coalesce(max(decision_number), 0) + 1, ?, ?, ?, ?, localtimestamp from raw._decisions",
        [path, checksum, decision, reason],
    )


def _to_accept(connection: Connection, delivery: dict[str, Any]) -> tuple[list[str], str]:
    path = delivery["path"]
    if delivery["refusal"]:
        raise WeirError(
            f"{path} has no rows to accept, as it was refused: {delivery['refusal']}\n"
            "Have it corrected, change the contract, or discard it."
        )
    query = "select * from audit.deliveries where delivery_id = ?"
    [judged] = warehouse.records(connection, query, delivery["delivery_id"]) or [{"status": "pending"}]
    if judged["status"] == "held":
        rejected, received = judged["rows_quarantined"], judged["rows_received"]
        if 0 < rejected == received and " is missing (" in judged["reason"]:
            raise WeirError(
                f"Accepting {path} would let in none of its rows: {judged['reason']}.\n"
                "Change the contract, or discard it."
            )
        return [delivery["sha256"]], f" {rejected:,} of its {received:,} rows stay in quarantine." * bool(rejected)
    latest = "select max_by(decision, decision_number) from raw._decisions where path = ? and sha256 = ?"
    if judged["status"] != "accepted" or warehouse.value(connection, latest, path, delivery["sha256"]) == "discard":
        return [delivery["sha256"]], ""
    is_asked = _blocking(connection, "select path from audit.questions where kind = 'unknown' and path = $1", path)
    found = _blocking(connection, f"{FINDINGS} union {LOSSES}", path)
    return found + [delivery["sha256"]] * bool(is_asked or not found), ""


def _blocking(connection: Connection, query: str, path: str) -> list[str]:
    return sorted(found for (found,) in connection.execute(query, [path]).fetchall())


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
