"""The sections on files and rows: stages, the calendar and the quarantine."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from weir.build import summary
from weir.engines.base import Engine
from weir.privacy.lineage import Personal
from weir.privacy.masking import Row, rejected_rows
from weir.state import warehouse

CALENDAR_DAYS = 182
DAYS_AHEAD = 7
"""How far past the latest file the calendar goes, to show what is overdue."""
STATES = ["held", "refused", "missing", "overdue", "pending", "rejects", "accepted", "unused"]
"""Worst first. A day takes the worst of its files'."""
EXAMPLES = 3


@dataclass(frozen=True)
class Calendar:
    days: list[date]
    feeds: dict[str, dict[date, Row]]
    """For each day that has one: `state` and `note`."""


def stages(personal: Personal) -> list[Row]:
    return summary.feed_counts(personal.lineage.connection)


def calendar(personal: Personal) -> Calendar | None:
    query = f"""
        with files as (
            select
                feed,
                coalesce(batch_date, cast(landed_at as date)) as day,
                case
                    when status in ('superseded', 'duplicate', 'discarded') then 'unused'
                    when status = 'accepted' and rows_quarantined > 0 then 'rejects'
                    else status
                end as state,
                format('{{}}: {{}}, {{:,}} rows, {{:,}} quarantined', path, status, rows_received, rows_quarantined)
                    as note
            from audit.deliveries
        ),
        -- A file dated far ahead must not push all the others off the page.
        ending as (select coalesce(max(day) filter (day <= current_date + 1), max(day)) + {DAYS_AHEAD} from files),
        events as (
            from files
            union all
            select feed, period, status, period || ': ' || status
            from audit.schedule where status in ('missing', 'overdue')
        )
        select
            feed, day, arg_min(state, list_position($1, state)) as state,
            arg_min(note, list_position($1, state))
                || if(count(*) > 1, ' (and ' || count(*) - 1 || ' more)', '') as note
        from events
        where (from ending) - day between 0 and {CALENDAR_DAYS - 1}
        group by feed, day order by feed, day
    """
    rows = warehouse.records(personal.lineage.connection, query, STATES)
    if not rows:
        return None
    last = max(row["day"] for row in rows)
    length = max((last - min(row["day"] for row in rows)).days + 1, 35)
    days = [last - timedelta(days=back) for back in reversed(range(length))]
    feeds = {feed: {row["day"]: row for row in cells} for feed, cells in groupby(rows, lambda row: row["feed"])}
    return Calendar(days, feeds)


def quarantine(engine: Engine, personal: Personal) -> list[Row]:
    """Each rule that rows break, the most broken first, with its latest examples."""
    columns = "feed, path, record_number, rule, column_name, value, reason"
    rule = "partition by severity, feed, rule, column_name"
    query = f"""
        with broken as (
            select 'error' as severity, {columns} from audit.quarantine
            union all
            select 'warn', {columns} from audit.warnings
        ),
        ranked as (
            select
                *,
                count(*) over ({rule}) as failures,
                row_number() over ({rule} order by path desc, record_number) as place
            from broken
        )
        select * from ranked where place <= {EXAMPLES}
        order by severity, failures desc, feed, rule, column_name, place
    """
    rows = rejected_rows(personal, engine.records(query))
    rules = groupby(rows, lambda row: (row["severity"], row["feed"], row["rule"], row["column_name"]))
    return [examples[0] | {"examples": examples} for examples in (list(group) for _, group in rules)]
