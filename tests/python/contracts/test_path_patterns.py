"""What the names of files say: dates with a month's name, months alone, and codes."""

from datetime import date

import pytest

from weir.contracts.patterns import match
from weir.contracts.propose.file_patterns import families


def read(names):
    patterns = [family.patterns[0] for family in families(names.split())]
    return [match(patterns, name) for name in names.split()]


@pytest.mark.parametrize(
    ("names", "days"),
    [
        ("Fees_January_2025.csv Fees_May_2025.csv", [(1, 1), (5, 1)]),
        ("fees_JAN2025.csv fees_june2025.csv", [(1, 1), (6, 1)]),
        ("2025/March/fees.csv 2025/April/fees.csv", [(3, 1), (4, 1)]),
        ("07-March-2025.csv 08-Apr-2025.csv", [(3, 7), (4, 8)]),
        ("fees_Mar-07-2025.csv", [(3, 7)]),
        ("2025/Mar/07/fees.csv", [(3, 7)]),
        ("fees_202503.csv fees_202511.csv", [(3, 1), (11, 1)]),
        ("fees_03-2025.csv", [(3, 1)]),
        ("Mar_2025.csv 09_Mar_2025.csv", [(3, 1), (3, 9)]),
    ],
)
def test_dates(names, days):
    assert [found.batch_date for found in read(names)] == [date(2025, *day) for day in days]


def test_may_does_not_show_how_the_next_month_is_spelled():
    patterns = [family.patterns[0] for family in families(["fees_May_2025.csv"])]
    assert {match(patterns, f"fees_{june}_2025.csv").batch_date for june in ("Jun", "June")} == {date(2025, 6, 1)}


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("fees_jan.csv fees_sept.csv", [{"month": "jan"}, {"month": "sept"}]),
        ("März_2025.csv April_2025.csv", [{"month": "März", "year": "2025"}, {"month": "April", "year": "2025"}]),
        ("ely_Mar_2025.csv rye_Mar_2025.csv", [{"source": town, "date": "2025-03-01"} for town in ("ely", "rye")]),
        ("K01_2025-03-01.csv K12_2025-03-01.csv", [{"source": code, "date": "2025-03-01"} for code in ("K01", "K12")]),
        (
            "7_2025-03-01.csv 8_2025-03-01.csv 7_2025-03-02.csv 8_2025-03-02.csv",
            [{"source": code, "date": f"2025-03-0{day}"} for day in (1, 2) for code in "78"],
        ),
        ("a_2025-03-01_v1.csv a_2025-03-01_v2.csv", [{"date": "2025-03-01"}] * 2),
        ("a_2025-03-01T0900.csv a_2025-03-01T1000.csv", [{"date": "2025-03-01"}] * 2),
        ("market_2025.csv 7_March_2025.csv till_01_2025.csv", [{}] * 3),
    ],
)
def test_values(names, values):
    assert [found.values for found in read(names)] == values
