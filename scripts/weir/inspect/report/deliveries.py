"""The sections on files: their rows at each stage, and the calendar."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from operator import itemgetter

from weir.build import summary
from weir.privacy.lineage import Personal
from weir.privacy.masking import Row
from weir.state import warehouse

CALENDAR_DAYS = 182
NOTES_A_DAY = 5
DAYS_AHEAD = 7
"""How far past the latest file the calendar goes, to show what is overdue."""
STATES = ["held", "refused", "missing", "overdue", "pending", "rejects", "accepted", "unused"]
"""Worst first. A day takes the worst of its files'."""


@dataclass(frozen=True)
class Calendar:
    days: list[date]
    """From a Monday."""
    cells: dict[date, Row]
    """For each day that has one: `state`, `notes` on its worst files, and the `total` of those that it has."""


def stages(personal: Personal) -> list[Row]:
    return summary.shown_counts(summary.feed_counts(personal.lineage.connection))


def calendars(personal: Personal) -> dict[str, Calendar]:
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
        latest as (
            select feed, coalesce(max(day) filter (day <= current_date + 1), max(day)) as day from files group by feed
        ),
        -- Feeds end on the same day, but for one that would then have little or nothing to show.
        endings as (
            select feed, if(last - day < {CALENDAR_DAYS // 2}, last, day) + {DAYS_AHEAD} as ending
            from latest, (select max(day) as last from latest)
        ),
        events as (
            from files
            union all
            select feed, period, status, status
            from audit.schedule where status in ('missing', 'overdue')
        )
        select
            feed, day, arg_min(state, list_position($1, state)) as state,
            list(note order by list_position($1, state), note)[:{NOTES_A_DAY}] as notes, count(*) as total
        from events left join endings using (feed)
        where coalesce(ending, (select max(ending) from endings)) - day between 0 and {CALENDAR_DAYS - 1}
        group by feed, day order by feed, day
    """
    rows = warehouse.records(personal.lineage.connection, query, STATES)
    return {feed: _calendar({row["day"]: row for row in cells}) for feed, cells in groupby(rows, itemgetter("feed"))}


def _calendar(cells: dict[date, Row]) -> Calendar:
    first = min(*cells, max(cells) - timedelta(weeks=12))
    first -= timedelta(days=first.weekday())
    return Calendar([first + timedelta(days=ahead) for ahead in range((max(cells) - first).days + 1)], cells)
