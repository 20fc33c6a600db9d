"""What a build makes of each line, on a bare connection, and what `weir add` writes for the same files."""

import duckdb
import pyarrow as pa
import pytest

from weir.contracts.propose.odd_lines import describe
from weir.contracts.propose.proposal import propose
from weir.dbt.macros import Macros
from weir.errors import WeirError

pytestmark = pytest.mark.xdist_group("test_odd_lines")

TYPES = {"day": "date", "cost": "decimal(9, 2)"}
PARTS = "Nut,112.25\nPin,7.50\nCog,30.11\n"
PLACED = "Ely,Nut,112.25\nRye,Pin,7.50\nUsk,Cog,30.11\n"
DAY = "2025-03-01,Nut,2.25\n2025-03-01,Pin,7.50\n2025-03-01,Cog,3.10\n"
SECTIONS = f"Tools,\n{PARTS}Sum Tools,149.86\nPaint,\nRed,4.20\nBlue,9.05\nSum Paint,13.25\n"
PAGES = f"{PARTS}Over,149.86\nFrom before,149.86\nRod,1.01\nCap,2.50\nEnd,153.37\n"
MERGED = (
    "East,Nut,1.25\n,Pin,2.50\n,Cog,4\n,Part sum,7.75\nWest,Nut,3.10\n,Pin,9\n,Cog,1\n,Part sum,13.10\nAll,,20.85\n"
)
SETTING = {"totals": {"of": ["cost"], "without": ["part"]}, "notes": ["# *", "Mean *"], "footers": ["By part"]}

# Each case gives the lines that are skipped and those that are quarantined.
FEEDS = {
    ("depot,part,cost", True): {
        "records below a footer": (PLACED + "By part,,\nLate,,\nHay,Nut,5.00\n", [4, 5], [6]),
        "with a gap that records have": (PLACED + "Wem,Rod,\n,Cap,2\nBy part,,\n,Nut,5.00\n", [6], [7]),
        "a table of the same sum": (PLACED + "By part,,\nAny,Nut,112.25\nAny,Rest,37.61\n", [4, 5, 6], []),
        "a record that opens like a note": ("# 8 screw,Box,3\n,Nut,1\n# checked,,\n" + PLACED, [3], []),
        "and has a gap": (PLACED + "# 8 screw,,3\n", [], [4]),
        "a zero without a label": (PLACED + "Hay,,0.00\nAll,,149.86\n", [5], [4]),
        "a note that is spelled out": (PLACED + "Mean,,49.95\nMean Street,Nut,2\n", [4], []),
        "a mean below a declared total": (PLACED + "All,,149.86\nTypical,Any,49.95\n", [4], [5]),
    },
    ("depot,part,cost", False): {
        "a sum with every label": (PLACED + "All,Parts,149.86\n", [], [4]),
        "merged cells": (MERGED, [], [4, 8, 9]),
        "a count cut into fields": (PLACED + "(3 rows,affected),\n", [], [4]),
    },
    ("day,part,cost", False): {
        "a dated sum": (DAY + "2025-03-01,All,12.85\n", [], [4]),
        "a sum on top": ("2025-03-31,All,12.85\n" + DAY, [], [1]),
        "a round sum": ("2025-03-01,A,10\n2025-03-01,B,25\n2025-03-01,C,15\n2025-03-01,D,50\n", [], []),
    },
    ("part,cost", False): {
        "sections": (SECTIONS, [], [1, 5, 6, 9]),
        "pages": (PAGES, [], [4, 5, 8]),
        "a count": (PARTS + "Lines,3\n", [], [4]),
        "a cost that equals the count": (PARTS + "Rod,3.00\n", [], []),
        "a tax": (PARTS + "Net,149.86\nTax 10%,14.99\nGross,164.85\n", [], [4, 5, 6]),
    },
}


@pytest.mark.parametrize(("header", "is_declared"), FEEDS)
def test_which_lines_are_skipped_and_which_quarantined(header, is_declared):
    weir, cases, rows = Macros(), FEEDS[header, is_declared], []
    columns = weir.line_columns([describe(n, n, TYPES.get(n, "varchar"), {}) for n in header.split(",")], [])
    for name, (text, *_) in cases.items():
        for number, line in enumerate(text.splitlines(), 1):
            cells = {column["cell"]: cell or None for column, cell in zip(columns, line.split(","), strict=True)}
            rows.append({"_delivery_id": name, "_record_number": number, "_records": text.count("\n"), **cells})
    found = {name: ([], []) for name in cases}
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(weir.create_value_functions())
        connection.register("given", pa.Table.from_pylist(rows))
        query = weir.odd_lines(
            "select *, null::varchar as _malformed from given", columns, SETTING if is_declared else {}
        )
        for name, number, declared, *_ in connection.execute(f"{query} order by 2").fetchall():
            found[name][declared is None].append(number)
    assert found == {name: (skipped, quarantined) for name, (_, skipped, quarantined) in cases.items()}


@pytest.mark.parametrize(
    ("text", "totals", "notes"),
    [
        ("part,cost\n" + SECTIONS, ["*sum*"], ["Tools", "Paint"]),
        ("depot,part,cost\n" + MERGED, ["Part sum *", "All *"], None),
        (f"part,cost\n{PARTS}Net,149.86\nTax 10%,14.99\nGross,164.85\n", ["Net *"], ["Tax *% *", "Gross *"]),
    ],
    ids=["sections", "merged cells", "a tax"],
)
def test_the_answer_covers_every_line_and_checks_the_totals(tmp_path, text, totals, notes):
    (file := tmp_path / "a.csv").write_text(text)
    setting = propose({"a.csv": file}, {"doubtful_lines": "skip"}).settings["not_records"]
    assert (setting["totals"], setting.get("notes")) == ({"of": ["cost"], "like": totals}, notes)


def test_an_exact_sum_with_a_date_is_a_question(tmp_path):
    (file := tmp_path / "a.csv").write_text(f"day,part,cost\n{DAY}2025-03-01,All,12.85\n")
    with pytest.raises(WeirError, match="totals: record 4"):
        propose({"a.csv": file}, {})
