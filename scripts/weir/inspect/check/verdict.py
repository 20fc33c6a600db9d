"""Read a trial's outcome from the scratch warehouse's audit tables. No personal value leaves this module."""

from collections.abc import Iterator
from dataclasses import dataclass

from weir.inspect.check.trial import Trial
from weir.privacy.masking import Row, mask, rejected
from weir.state import warehouse
from weir.text.names import identifier


@dataclass(frozen=True)
class Verdict:
    feed: str
    passed: bool
    status: str
    reason: str | None
    warnings: str | None
    rows_received: int
    rows_accepted: int
    rows_quarantined: int
    rows_replaced: int
    rows_deleted: int
    rows_held: int
    rows_skipped: int
    picked_up: bool
    repeated: list[str]
    unchecked: list[str]


def of(trial: Trial) -> Verdict:
    query = """
        select feed, status, reason, warnings, rows_received, rows_accepted, rows_quarantined, rows_replaced,
            rows_deleted, rows_held, rows_skipped
        from audit.deliveries order by delivery_id desc limit 1
    """
    (delivery,) = warehouse.records(trial.connection, query)
    passed = delivery["status"] == "accepted" and not delivery["rows_quarantined"] and not trial.repeated
    return Verdict(
        **delivery, passed=passed, picked_up=trial.is_picked_up, repeated=trial.repeated, unchecked=trial.unchecked
    )


def failures(trial: Trial, per_rule: int | None = None) -> list[Row]:
    """The broken rules in file order, each with the number of rows that break it."""
    personal = {column.name.lower() for column in trial.contract.columns if column.settings.personal}
    query = """
        select record_number, severity, rule, column_name, value, reason, count(*) over same_rule as rows_with_rule
        from (
            select *, 'error' as severity from audit.quarantine
            union all
            select *, 'warn' from audit.warnings
        )
        window same_rule as (partition by severity, rule, column_name)
        qualify $1::bigint is null or row_number() over (same_rule order by record_number) <= $1
        order by record_number, severity, column_name, rule
    """
    found = warehouse.records(trial.connection, query, per_rule)
    return [row | {"value": rejected(row["value"], row["column_name"], personal)} for row in found]


def rows(trial: Trial) -> Iterator[Row]:
    """The typed rows that break no row rule, in file order."""
    columns, screened = trial.contract.columns, trial.contract.relations["screened"]
    names = ", ".join(identifier(column.name) for column in columns)
    result = trial.connection.execute(f"select {names} from {screened} where _errors is null order by _record_number")
    while batch := result.fetchmany(10_000):
        for row in batch:
            yield {c.name: mask(value, c.settings.personal) for c, value in zip(columns, row, strict=True)}
