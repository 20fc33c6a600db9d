"""Profile a feed's rows as one period, with the same macros as a build, and lay the result out for a terminal."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.dbt.macros import Macros
from weir.errors import WeirError
from weir.inspect.profiling.structure import Structure
from weir.state import warehouse
from weir.text import terminal
from weir.text.names import identifier, literal

COUNTS = {"nulls": "nulls", "distinct": "distinct_values", "entropy": "entropy", "gini": "gini"}
NUMBERS = ("minimum", "q1", "median", "q3", "maximum", "mean", "stddev", "skewness", "outliers")
BARS = " ▁▂▃▄▅▆▇█"
MOST_BARS = 24
MOST_UNITS = 5


@dataclass
class Profile:
    """Of one column in one unit."""

    measures: dict[str, float] = field(default_factory=dict)
    bins: list[tuple[float, float]] = field(default_factory=list)
    frequent: list[tuple[str, float]] = field(default_factory=list)


def describe(connection: Connection, contract: Contract, period: str | None) -> str:
    rows = _rows(contract, period)
    count = warehouse.value(connection, f"select count(*) from {rows}")
    heading = f"{contract.feed}: {count:,} staged row{'s' * (count != 1)}{f' in {period}' if period else ''}."
    if not count:
        return heading

    profiles = _profiles(connection, contract, rows)
    shown = dict(_largest_units(contract, profiles))
    counts = [
        {"column": name, "type": data_type} | {title: _number(p.measures.get(key)) for title, key in COUNTS.items()}
        for (name, data_type), p in shown.items()
    ]
    numbers = [
        {"column": name} | {key: _number(p.measures.get(key)) for key in NUMBERS} | {"histogram": _histogram(p)}
        for (name, _), p in shown.items()
        if p.bins
    ]
    frequent = [
        {"column": name, "commonest values": ", ".join(f"{value} ({times:,.0f})" for value, times in p.frequent)}
        for (name, _), p in shown.items()
        if p.frequent
    ]
    notes = [
        f"{name} has {len(units):,} units, and only the {MOST_UNITS} with most rows are shown."
        for name, units in profiles.items()
        if len(units) > MOST_UNITS
    ]
    notes += _structure(connection, contract, rows, profiles)
    sections = [heading, *map(terminal.table, (counts, numbers, frequent)), "\n".join(notes)]
    return terminal.printable("\n\n".join(filter(None, sections)))


def _rows(contract: Contract, period: str | None) -> str:
    if period and not re.fullmatch(r"\d{4}(-\d\d){0,2}", period):
        raise WeirError(f"--period is {period!r}. Give a year, a month or a day, such as 2026-03 or 2026-03-31.")
    day = "cast(coalesce(_event_date, _batch_date) as varchar)"
    condition = f"starts_with({day}, {literal(period)})" if period else "true"
    return f"(select *, current_date as _period from {contract.relations['staging']} where {condition})"


def _profiles(connection: Connection, contract: Contract, rows: str) -> dict[str, dict[str, Profile]]:
    columns = {
        c.name: {"name": c.name, "sql": identifier(c.name), "data_type": c.data_type, "settings": dict(c.settings)}
        for c in contract.columns
    }
    feed = {"columns": columns, "key": contract.settings.key, "has_event_date": True, "monitors": []}
    query = Macros().profile_query(feed, f"select * from {rows}", "(select current_date as part)")
    profiles: dict[str, dict[str, Profile]] = defaultdict(lambda: defaultdict(Profile))
    for row in warehouse.records(connection, f"select * from ({query}) order by value desc, label, number"):
        profile = profiles[row["column_name"]][row["unit"]]
        if row["measure"] == "bin":
            profile.bins.append((row["number"], row["value"]))
        elif row["measure"] == "frequent":
            text = f"{row['number']:.15g}" if row["label"] is None else row["label"]
            profile.frequent.append((text if len(text) <= 30 else text[:29] + "…", row["value"]))
        else:
            profile.measures[row["measure"]] = row["value"]
    return profiles


def _largest_units(
    contract: Contract, profiles: dict[str, dict[str, Profile]]
) -> Iterator[tuple[tuple[str, str], Profile]]:
    """Each profile to show, under its title and its column's type."""
    for column in contract.columns:
        units = sorted(profiles[column.name].items(), key=lambda item: (-item[1].measures["row_count"], item[0]))
        for unit, profile in units[:MOST_UNITS]:
            remark = "personal" if column.settings.personal else unit
            yield (f"{column.name} ({remark})" if remark else column.name, column.data_type), profile


def _histogram(profile: Profile) -> str:
    """Bars of equal width between the fences. Outliers go in the first and the last."""
    measures = profile.measures
    low, high = max(measures["minimum"], measures["low_fence"]), min(measures["maximum"], measures["high_fence"])
    bars = [0.0] * min(MOST_BARS, len(profile.bins))
    for start, count in profile.bins:
        place = (start - low) / (high - low) if high > low else float(start > low)
        bars[int(min(max(place, 0), 0.999) * len(bars))] += count
    return "".join(BARS[math.ceil(8 * count / max(bars))] for count in bars)


def _number(value: float | None) -> Any:
    if value is None:
        return None
    return int(value) if value.is_integer() else round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}")


def _structure(
    connection: Connection, contract: Contract, rows: str, profiles: dict[str, dict[str, Profile]]
) -> Iterator[str]:
    names = [column.name for column in contract.columns]
    structure = Structure(connection, rows, names)
    complete = [name for name in names if not any(p.measures["nulls"] for p in profiles[name].values())]
    keys = [" + ".join(key) for key in structure.candidate_keys(complete)]
    yield f"Candidate keys of one or two columns: {terminal.some(keys) or 'none'}."
    dependencies = structure.dependencies()
    for cause, effects in dependencies.items():
        yield f"{cause} determines {', '.join(effects)}."
    if not dependencies:
        yield "No column with repeated values determines another."
