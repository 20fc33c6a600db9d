"""Read a trial's outcome from the scratch warehouse's audit tables. No personal value leaves this module."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weir.inspect.check.trial import Trial
from weir.state import warehouse
from weir.text.names import identifier, literal

Record = dict[str, Any]
MASK = "(personal)"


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
    rows_held: int
    picked_up: bool
    repeated: list[str]
    unchecked: list[str]


def of(trial: Trial) -> Verdict:
    query = """
        select feed, status, reason, warnings, rows_received, rows_accepted, rows_quarantined, rows_replaced, rows_held
        from audit.deliveries order by delivery_id desc limit 1
    """
    (delivery,) = warehouse.records(trial.connection, query)
    passed = delivery["status"] == "accepted" and not delivery["rows_quarantined"] and not trial.repeated
    return Verdict(
        **delivery, passed=passed, picked_up=trial.is_picked_up, repeated=trial.repeated, unchecked=trial.unchecked
    )


def failures(trial: Trial, per_rule: int | None = None) -> list[Record]:
    """The broken rules in file order, each with the number of rows that break it."""
    personal = [column.name for column in trial.contract.columns if column.settings.personal]
    query = """
        select
            record_number, severity, rule, column_name,
            -- A malformed record's value is its whole text.
            case when value is not null and (list_contains($1, column_name) or (column_name is null and $4))
                then $2 else value end as value,
            reason,
            count(*) over same_rule as rows_with_rule
        from (
            select *, 'error' as severity from audit.quarantine
            union all
            select *, 'warn' from audit.warnings
        )
        window same_rule as (partition by severity, rule, column_name)
        qualify $3::bigint is null or row_number() over (same_rule order by record_number) <= $3
        order by record_number, severity, column_name, rule
    """
    return warehouse.records(trial.connection, query, personal, MASK, per_rule, bool(personal))


def rows(trial: Trial) -> Iterator[Record]:
    """The typed rows that break no row rule, in file order."""
    names = [column.name for column in trial.contract.columns]
    values = [
        f"case when {identifier(column.name)} is not null then {literal(MASK)} end"
        if column.settings.personal
        else identifier(column.name)
        for column in trial.contract.columns
    ]
    result = trial.connection.execute(
        f"select {', '.join(values)} from {trial.contract.relations['screened']} "
        "where _errors is null order by _record_number"
    )
    while batch := result.fetchmany(10_000):
        yield from (dict(zip(names, row, strict=True)) for row in batch)
