import random
from datetime import date, timedelta

import duckdb
import pytest
from jinja2 import Template

from harness import REPOSITORY, trials
from weir.dbt.macros import Macros

SOURCE = (REPOSITORY / "macros/dimensions/date_dimension.sql").read_text()
CALL = "{{ date_dimension({'orders': ['placed_at', 'shipped_on'], 'returns': 'day'}) }}"
QUERY = Template(SOURCE + CALL, extensions=["jinja2.ext.do"]).render(weir=Macros(), ref=str)


def calendar(days):
    """The dates are dealt out to the three columns."""
    with duckdb.connect() as connection:
        columns = "unnest(?::timestamp[]) + interval 23 hour as placed_at, unnest(?::date[]) as shipped_on"
        connection.execute(f"create table orders as select {columns}", [days[::3], days[1::3]])
        connection.execute("create table returns as select unnest(?::date[]) as day", [days[2::3]])
        return connection.sql(QUERY + " order by dt").fetchall()


@pytest.mark.parametrize(
    ("days", "count"),
    [
        ([], 0),
        ([None], 0),
        (["2024-02-10"], 29),
        (["0001-01-01", "2024-02-10", "9999-12-31"], 31 + 29 + 31),
        (["2021-01-31", "2023-02-01"], 365 + 365 + 31 + 28),
        (["2021-01-31", "2023-03-01"], 31 + 31),
    ],
)
def test_a_gap_is_filled_up_to_two_years(days, count):
    assert len(calendar(days)) == count


@pytest.mark.parametrize("seed", range(trials("CALENDARS", 5)))
def test_every_fact_finds_its_date_once_as_python_describes_it(seed):
    draw = random.Random(seed)
    days = [date(2020, 1, 1) + timedelta(draw.randrange(span)) for span in (9, 400, 400, 3_000, 9_000, 2_000_000)]
    rows = calendar(days)
    found = [row[0] for row in rows]
    assert set(days) <= set(found) and len(set(found)) == len(found)
    for day, *described in rows:
        monday, weekday = day - timedelta(day.weekday()), day.isoweekday()
        assert described == [monday, day.replace(day=1), (day.month + 2) // 3, day.year, weekday, weekday > 5]
