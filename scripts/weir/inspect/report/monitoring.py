"""The sections drawn from the monitoring tables: findings, the scorecard, drift and box plots."""

from collections.abc import Iterator
from itertools import groupby

from weir.inspect.report import charts
from weir.privacy.lineage import Personal
from weir.privacy.masking import Row
from weir.state import warehouse

FINDINGS = 15
CHARTS = 9
"""In a section. With the limits on periods, it keeps the page's size apart from the data's."""
SCORE_POINTS = 60
BOX_PERIODS = 14
BOX_VALUES = 5
"""Fewer than these make no box."""
DIMENSIONS = ["completeness", "validity", "accuracy", "consistency", "uniqueness", "timeliness", "integrity"]


def findings(personal: Personal) -> Row | None:
    query = """
        select feed, test, column_name, period, status, message from audit.findings
        order by status <> 'blocking', status = 'resolved', period desc, feed, check_name, subject
    """
    rows = _showable(personal, query)
    return {"rows": rows[:FINDINGS], "total": len(rows)} if rows else None


def scorecard(personal: Personal) -> Row | None:
    """A line for each feed and dimension. Days are pooled to keep it short, and a pool shows its worst."""
    query = f"""
        with days as (
            select *, ntile({SCORE_POINTS}) over (partition by feed, dimension order by day) as pool
            from audit.scorecard
        )
        select feed, dimension, max(day) as day, min(score) as score, arg_max(score, day) as latest
        from days group by feed, dimension, pool order by feed, dimension, day
    """
    feeds: dict[str, dict[str, Row]] = {}
    for (feed, dimension), points in _groups(
        warehouse.records(personal.lineage.connection, query), "feed", "dimension"
    ):
        feeds.setdefault(feed, {})[dimension] = {
            "latest": points[-1]["latest"],
            "day": points[-1]["day"],
            "worst": min(point["score"] for point in points),
            "chart": charts.scores([point["score"] for point in points], f"{dimension} of {feed} over time"),
        }
    used = {dimension for cells in feeds.values() for dimension in cells}
    dimensions = [name for name in DIMENSIONS if name in used] + sorted(used - {*DIMENSIONS})
    return {"feeds": feeds, "dimensions": dimensions} if feeds else None


def drift(personal: Personal) -> Row | None:
    """The latest period of each test that had enough data, the largest drift first."""
    query = """
        with latest as (
            from audit.drift where level <> 'too_little_data'
            qualify row_number() over (partition by feed, check_name, unit order by period desc) = 1
        )
        select latest.*, bins.bin, bins.reference_rows as reference, bins.current_rows as current
        from latest
        inner join audit.drift_bins as bins
            on (latest.feed, latest.check_name, latest.period) = (bins.feed, bins.check_name, bins.period)
            and latest.unit is not distinct from bins.unit
        order by latest.psi desc, latest.feed, latest.check_name, latest.unit, bins.position
    """
    tests = [bins for _, bins in _groups(_showable(personal, query), "feed", "check_name", "unit")]
    drawn = [bins[0] | {"chart": charts.histograms(bins)} for bins in tests[:CHARTS]]
    return {"charts": drawn, "total": len(tests)} if tests else None


def boxes(personal: Personal) -> Row | None:
    """Columns with a blocking finding come first, then those with the most rows."""
    query = f"""
        select *, sum(row_count) over (partition by feed, column_name, unit) as weight, (feed, column_name) in (
            select (feed, column_name) from audit.findings where status = 'blocking'
        ) as is_blocking
        from (
            from audit.profiles where median is not null and row_count - nulls >= {BOX_VALUES}
            qualify row_number() over (partition by feed, column_name, unit order by period desc) <= {BOX_PERIODS}
        )
        order by is_blocking desc nulls last, weight desc, feed, column_name, unit, period
    """
    columns = [periods for _, periods in _groups(_showable(personal, query), "feed", "column_name", "unit")]
    drawn = [
        periods[-1] | {"chart": charts.boxes(periods), "outliers": sum(row["outliers"] or 0 for row in periods)}
        for periods in columns[:CHARTS]
    ]
    return {"charts": drawn, "total": len(columns)} if columns else None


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


def _groups(rows: list[Row], *names: str) -> Iterator[tuple[tuple[str, ...], list[Row]]]:
    return ((key, list(group)) for key, group in groupby(rows, lambda row: tuple(row[name] for name in names)))
