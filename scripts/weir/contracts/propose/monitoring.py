"""Choose a new feed's period, schedule and statistical tests, and calibrate those if the files hold enough history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from statistics import median_low
from typing import get_args

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.patterns import match
from weir.contracts.propose.calibration import candidates
from weir.contracts.propose.calibration.calibrating import FEWEST_PERIODS, calibrate, setting_lines, written
from weir.contracts.propose.calibration.history import History
from weir.contracts.propose.columns import Column
from weir.contracts.propose.path_columns import patterns_of
from weir.contracts.propose.schedule import cadence, propose_schedule, start_of
from weir.contracts.propose.sources import Source
from weir.contracts.schema import Period, Rule
from weir.contracts.strict import Record
from weir.dbt.macros import Macros
from weir.state import warehouse
from weir.text.names import identifier

ROWS_OF_A_DAY = 20
"""With fewer, a weekly or monthly file is judged whole and not day by day."""
FEWEST_ROWS, MOST_COLUMNS = 200, 100
"""For a replay. A wider table would keep the user waiting."""


@dataclass(frozen=True)
class Monitoring:
    every: str = "day"
    by: str | None = None
    tests: Sequence[str] = ()
    """Those of the whole feed, each as one line of YAML."""
    calibration: Sequence[str] = ()
    """That setting's lines."""


def propose_monitoring(
    connection: Connection,
    weir: Macros,
    settings: Record,
    columns: list[Column],
    sources: list[Source],
    value: Callable[..., str],
    notes: list[str],
) -> Monitoring:
    """Adds to the settings, the notes and the columns' tests. `value` gives SQL for a column's typed value."""
    matches = (match(patterns_of(settings), source.name) for source in sources)
    batch_dates = [found.batch_date if found else None for found in matches]
    days = set(filter(None, batch_dates))
    if days and (schedule := propose_schedule(days, datetime.now(UTC).date(), notes)):
        settings["schedule"] = schedule

    is_full = settings.get("extract") == "full"
    event = next((column for column in columns if column.name == settings.get("event_time")), None)
    by = "_batch_date" if event and days and is_full and "key" in settings else None
    every = cadence(days)
    if event and not by:
        counts = dict(
            connection.sql(f"select cast({value(event)} as date), count(*) from landed group by 1").fetchall()
        )
        days = set(filter(None, counts))
        is_busy = median_low(counts.values() or [0]) >= ROWS_OF_A_DAY
        every = cadence(days) if is_busy else max(every, cadence(days), key=get_args(Period).index)
    elif is_full and "key" not in settings:
        days = set()  # Only the latest extract is kept, so there is none to compare it with.
    if not days:
        return Monitoring()

    periods = {start_of(day, every) for day in days}
    described = [
        {"name": each.name, "data_type": each.data_type, "meta": each.settings, "landed_as": each.landed_as}
        for each in columns
    ]
    known = [*settings.get("key", []), *(column.name for column in columns if column.may_be_date)]
    ignored = candidates.labels(connection, described, "landed", known)
    rules = candidates.by_type(settings, described, ignored)
    setting: Record = {}

    history, is_long = None, len(periods) >= FEWEST_PERIODS and sum(each.records for each in sources) >= FEWEST_ROWS
    if is_long and len(columns) <= MOST_COLUMNS:
        relations = _stage(connection, weir, settings, columns, sources, batch_dates, value)
        history = History(connection, settings, described, relations, {"every": every, "by": by})
    if history and len(history.sizes) >= FEWEST_PERIODS:
        calibration = calibrate(history, [*rules, *candidates.by_history(history, ignored)])
        rules, setting = calibration.tests, calibration.setting | {"known": calibration.known}
        notes += calibration.notes
    else:
        listed = (c for c in columns if not c.looks_personal and any(t.startswith("accepted_values") for t in c.tests))
        rules += [Rule("weir.missing_segment", column.name, severity="warn") for column in listed]
        when = "After a build" if is_long else f"Once {FEWEST_PERIODS} {every}s or more are built"
        notes.append(f"The statistical tests have their default limits. {when}, fit them: weir calibrate FEED")

    for column in columns:
        column.tests += [written(rule, weir) for rule in rules if rule.column == column.name]
    return Monitoring(every, by, [written(rule, weir) for rule in rules if not rule.column], setting_lines(setting))


def _stage(
    connection: Connection,
    weir: Macros,
    settings: Record,
    columns: list[Column],
    sources: list[Source],
    batch_dates: list[date | None],
    value: Callable[..., str],
) -> dict[str, str]:
    """Make as much of the gate's tables as the monitors read. Every row passes, and of a key's the last counts."""
    key = ", ".join(map(identifier, settings.get("key", [])))
    event = identifier(settings["event_time"]) if "event_time" in settings else "null"
    typed = ", ".join(f"{value(column)} as {identifier(column.name)}" for column in columns)
    connection.execute("create schema raw; create table raw._deliveries (delivery_id int, batch_date date)")
    counted = [(number, day) for number, day in enumerate(batch_dates) if not sources[number].is_duplicate]
    warehouse.insert(connection, "raw._deliveries", counted)
    latest = f"qualify row_number() over (partition by {key} order by _batch_date desc, _record_number desc) = 1"
    is_replaced = settings.get("extract") == "full" and not key
    connection.execute(f"""
        alter table raw._deliveries add column path_values varchar;
        create table typed as
        select *, {weir.is_late({"settings": settings})} as _is_late
        from (
            select *, cast({event} as date) as _event_date, false as _is_deleted,
                cast(null as varchar) as _errors, cast(null as varchar) as _warnings
            from (select {typed}, _delivery_id, _record_number from landed)
            inner join (select delivery_id as _delivery_id, batch_date as _batch_date from raw._deliveries)
                using (_delivery_id)
        );
        create view staged as from typed {latest if key else ""};
        create view judged as
        select *, '' as path, delivery_id as precedence, 0 as screened_in, 'accepted' as status,
            dense_rank() over (order by batch_date) as extract_number,
            not {is_replaced} or batch_date is not distinct from max(batch_date) over () as is_current,
            (select max(_event_date) from typed) as last_event_date
        from raw._deliveries
    """)
    return {"raw": "landed", "screened": "typed", "staging": "staged", "deliveries": "judged"}
