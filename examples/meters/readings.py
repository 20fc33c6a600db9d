"""A year of water meter readings, the six faults to plant in it, and the right answers."""

import calendar
import csv
import random
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from pathlib import Path

REGIONS = {"North": 46, "South": 42, "East": 40, "West": 38, "Centre": 34}
MONTH_ENDS = [date(2025, month, calendar.monthrange(2025, month)[1]) for month in range(1, 13)]
SEASON = (0.8, 0.8, 0.9, 1.0, 1.1, 1.3, 1.4, 1.3, 1.1, 1.0, 0.9, 0.8)
FAULTY = 7
"""The month that a fault is planted in."""

Year = dict[int, list[dict[str, str]]]
"""The rows of each month's file."""


def clean_year(seed: int) -> Year:
    rng = random.Random(seed)
    year: Year = {month: [] for month in range(1, 13)}
    for number, region in enumerate(region for region, meters in REGIONS.items() for _ in range(meters)):
        index, usual = rng.uniform(20, 2000), rng.lognormvariate(2.3, 0.5)
        for month, day in enumerate(MONTH_ENDS, 1):
            index += usual * SEASON[month - 1] * rng.lognormvariate(0, 0.2)
            row = {"meter_id": f"M{number:03}", "region": region, "read_on": str(day), "index_m3": f"{index:.3f}"}
            year[month].append(row)
    return year


def _duplicate(year: Year) -> None:
    year[FAULTY] += year[FAULTY][::20]


def _respell(year: Year) -> None:
    for row in year[FAULTY]:
        row["index_m3"] = f"{Decimal(row['index_m3']):E}"


def _to_litres(year: Year) -> None:
    for row in year[FAULTY]:
        row["index_m3"] = str(Decimal(row["index_m3"]) * 1000)


def _delay(year: Year) -> None:
    year[FAULTY + 1] += year[FAULTY][::5]
    del year[FAULTY][::5]


def _rename(year: Year) -> None:
    for row in year[FAULTY]:
        row["reading"] = row.pop("index_m3")


def _drop_region(year: Year) -> None:
    year[FAULTY] = [row for row in year[FAULTY] if row["region"] != "North"]


FAULTS: dict[str, Callable[[Year], None]] = {
    "duplicated": _duplicate,
    "type drift": _respell,
    "unit changed": _to_litres,
    "late arrival": _delay,
    "schema changed": _rename,
    "missing partition": _drop_region,
}


def write(year: Year, through: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for month in range(1, through + 1):
        with (folder / f"{folder.name}_{MONTH_ENDS[month - 1]}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(year[month][0]))
            writer.writeheader()
            writer.writerows(year[month])


def true_totals(clean: Year) -> dict[tuple[str, date], Decimal]:
    """What each region consumed in each month from the second on."""

    def index(region: str, month: int) -> Decimal:
        return sum((Decimal(row["index_m3"]) for row in clean[month] if row["region"] == region), Decimal(0))

    months = range(2, 13)
    return {(r, MONTH_ENDS[month - 1]): index(r, month) - index(r, month - 1) for r in REGIONS for month in months}


def true_mean(clean: Year, region: str, through: date) -> float:
    totals = [total for (name, day), total in true_totals(clean).items() if name == region and day <= through]
    return float(sum(totals)) / len(totals) / REGIONS[region]
