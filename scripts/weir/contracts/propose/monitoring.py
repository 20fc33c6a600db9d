"""Choose a new feed's period and its statistical tests. Only a shift of scale blocks; the others warn."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.patterns import match
from weir.contracts.propose import naming
from weir.contracts.propose.columns import Column
from weir.contracts.propose.path_columns import patterns_of
from weir.contracts.propose.rules import WARN
from weir.contracts.strict import Record

LABEL = re.compile(r"(^|_)(category|class|type|status|year|month|week|day|hour|time|timestamp)$")
MOST_MEASURES = 8
"""Each test costs every build some time, so a wide table has them on its first numbers only."""


@dataclass(frozen=True)
class Monitoring:
    every: str = "day"
    tests: Sequence[str] = ()
    """Those of the whole feed."""


def propose_monitoring(
    connection: Connection, settings: Record, columns: list[Column], names: Iterable[str], value: Callable[..., str]
) -> Monitoring:
    """Adds to the columns' tests. `value` gives SQL for a column's typed value."""
    if event := next((column for column in columns if column.name == settings.get("event_time")), None):
        dates = connection.sql(f"select distinct cast({value(event)} as date) from landed").fetchall()
        days = {day for (day,) in dates if day}
    else:
        days = {
            found.batch_date for name in names if (found := match(patterns_of(settings), name)) and found.batch_date
        }
    if not days:
        return Monitoring()
    plain = [column for column in columns if not column.looks_personal and "from_path" not in column.settings]
    for column in [column for column in plain if _is_measure(column, settings)][:MOST_MEASURES]:
        column.tests += ["weir.scale_shift", "weir.drift"]
    for column in plain:
        if any(test.startswith("accepted_values") for test in column.tests):
            column.tests.append(f"weir.missing_segment: {{{WARN}}}")

    tests = ["weir.volume_anomaly", "weir.duplicate_rise"]
    if any(column.data_type != "varchar" for column in plain):
        tests.append("weir.spelling_change")
    if "event_time" in settings and "{date" in str(settings["files"]):
        tests.append("weir.late_rise")
    gap = median_low([(later - earlier).days for earlier, later in pairwise(sorted(days))] or [1])
    return Monitoring("month" if gap >= 28 else "week" if gap >= 7 else "day", tests)


def _is_measure(column: Column, settings: Record) -> bool:
    is_label = any(pattern.search(column.name) for pattern in (naming.ID, naming.CODE, LABEL))
    return column.is_number and not (is_label or column.may_be_date) and column.name not in settings.get("key", [])
