"""The sections drawn from the monitoring tables: findings, the scorecard, drift and box plots."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from weir.build.findings import sentence
from weir.privacy.lineage import Personal
from weir.privacy.masking import Row
from weir.state import warehouse

FINDINGS = 15
CHARTS = 9
"""In a section. With the limits on periods, it keeps the page's size apart from the data's."""
SCORE_POINTS = 60
SCORE_DAYS = 365
PERIODS_AROUND = 30
"""Drawn on each side of a finding."""
BOX_PERIODS = 14
BOX_VALUES = 5
"""Fewer than these make no box."""
DIMENSIONS = ["completeness", "validity", "accuracy", "consistency", "uniqueness", "timeliness", "integrity"]
STANDING = """
    select distinct on (feed, column_name) feed, column_name, status as finding, period as found_in
    from audit.findings where status in ('blocking', 'warning') order by feed, column_name, status, period desc
"""
"""Each column's worst and latest finding that nobody has cleared."""


def findings(personal: Personal) -> Row | None:
    """Each test has its turn, so that one with many findings leaves room for the others."""
    query = """
        select feed, check_name, test, column_name, period, subject, status, message from audit.findings
        order by
            list_position(['blocking', 'warning', 'accepted'], status) nulls last,
            row_number() over (partition by status, check_name order by period desc, subject),
            period desc, feed, check_name
    """
    rows = _showable(personal, query)
    shown = [
        row | {"anchor": f"finding-{number}", "sentence": sentence(row), "series": _series(personal, row)}
        for number, row in enumerate(rows[:FINDINGS], 1)
    ]
    return {"rows": shown, "total": len(rows)} if rows else None


def _series(personal: Personal, finding: Row) -> list[Row]:
    """What the test observed and expected in the periods around a finding."""
    query = f"""
        select period, observed, if(isfinite(expected), expected, null) as expected from audit.verdicts
        where feed = $1 and check_name = $2 and subject is not distinct from $3
            and period is not null and isfinite(observed) and status <> 'open'
        qualify row_number() over (partition by period < $4 order by abs(period - $4)) <= {PERIODS_AROUND}
        order by period
    """
    if finding["status"] == "resolved" or finding["period"] is None:
        return []
    place = (finding[name] for name in ("feed", "check_name", "subject", "period"))
    series = warehouse.records(personal.lineage.connection, query, *place)
    return series if series[1:] and any(point["period"] == finding["period"] for point in series) else []


def scorecard(personal: Personal) -> Row | None:
    """The points of each feed and dimension. Days are pooled to keep them few, and a pool shows its worst."""
    query = f"""
        with days as (
            from audit.scorecard
            qualify coalesce(max(day) over (partition by feed) - day < {SCORE_DAYS}, true)
        ),
        pooled as (
            select *, ntile({SCORE_POINTS}) over (partition by feed, dimension, day is null order by day) as pool
            from days
        )
        select
            feed, dimension, first(day order by score, day desc) as day, min(score) as score,
            last(score order by day) as latest
        from pooled group by feed, dimension, pool, pooled.day is null order by feed, dimension, day nulls first
    """
    feeds: dict[str, dict[str, list[Row]]] = {}
    rows = warehouse.records(personal.lineage.connection, query)
    for (feed, dimension), points in _groups(rows, "feed", "dimension"):
        feeds.setdefault(feed, {})[dimension] = points
    used = {row["dimension"] for row in rows}
    dimensions = [name for name in DIMENSIONS if name in used] + sorted(used - {*DIMENSIONS})
    lowest = min((row["score"] for row in rows if row["day"]), default=1)
    return {"feeds": feeds, "dimensions": dimensions, "lowest": lowest} if feeds else None


def drift(personal: Personal) -> Row | None:
    """For each test, the period in which it has a finding, or else the latest with enough data."""
    query = f"""
        with chosen as (
            from audit.drift left join ({STANDING}) using (feed, column_name)
            where level <> 'too_little_data'
            qualify row_number() over (
                partition by feed, check_name, unit order by (period = found_in) desc nulls last, period desc
            ) = 1
        )
        select chosen.*, bins.bin, bins.reference_rows as reference, bins.current_rows as current
        from chosen
        inner join audit.drift_bins as bins
            on (chosen.feed, chosen.check_name, chosen.period) = (bins.feed, bins.check_name, bins.period)
            and chosen.unit is not distinct from bins.unit
        order by finding nulls last, chosen.psi desc, chosen.feed, chosen.check_name, chosen.unit, bins.position
    """
    tests = [bins for _, bins in _groups(_showable(personal, query), "feed", "check_name", "unit")]
    return {"charts": tests[:CHARTS], "total": len(tests)} if tests else None


def boxes(personal: Personal) -> Row | None:
    """Columns with a finding come first, in the periods around it. Then come those with the most rows."""
    query = f"""
        select *, sum(row_count) over (partition by feed, column_name, unit) as weight
        from (
            from audit.profiles left join ({STANDING}) using (feed, column_name)
            where median is not null and row_count - nulls >= {BOX_VALUES}
            qualify row_number() over (
                partition by feed, column_name, unit order by abs(period - found_in), period desc
            ) <= {BOX_PERIODS}
        )
        order by finding nulls last, weight desc, feed, column_name, unit, period
    """
    columns = [periods for _, periods in _groups(_showable(personal, query), "feed", "column_name", "unit")]
    return {"charts": columns[:CHARTS], "total": len(columns)} if columns else None


def _showable(personal: Personal, query: str) -> list[Row]:
    """These tables hold no personal values, but they lag behind a new mark until the feed is built with it."""
    connection = personal.lineage.connection
    hidden = {}
    for feed, contract in warehouse.stored_contracts(connection).items():
        marked = personal.of_feed(feed)
        if marked is not None and all(c.settings.personal == (c.name.lower() in marked) for c in contract.columns):
            hidden[feed] = marked
    rows = warehouse.records(connection, query)
    return [
        row for row in rows if row["feed"] in hidden and (row["column_name"] or "").lower() not in hidden[row["feed"]]
    ]


def _groups(rows: list[Row], *names: str) -> Iterator[tuple[tuple[Any, ...], list[Row]]]:
    return ((key, list(group)) for key, group in groupby(rows, lambda row: tuple(row[name] for name in names)))
