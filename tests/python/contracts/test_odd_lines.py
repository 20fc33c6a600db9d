"""What a build makes of each line, on a bare connection, and what `weir add` writes for the same files."""

import duckdb
import pyarrow as pa
import pytest

from weir.contracts.propose.odd_lines import describe
from weir.contracts.propose.proposal import propose
from weir.dbt.macros import Macros
from weir.errors import WeirError
from weir.ingest import readers

pytestmark = pytest.mark.xdist_group("test_odd_lines")

TYPES = {"day": "date", "cost": "decimal(9, 2)", "hours": "time"}
PARTS = "Nut,112.25\nPin,7.50\nCog,30.11\n"
PLACED = "Ely,Nut,112.25\nRye,Pin,7.50\nUsk,Cog,30.11\n"
DAY = "2025-03-01,Nut,2.25\n2025-03-01,Pin,7.50\n2025-03-01,Cog,3.10\n"
SECTIONS = f"Tools,\n{PARTS}Sum Tools,149.86\nPaint,\nRed,4.20\nBlue,9.05\nSum Paint,13.25\n"
PAGES = f"{PARTS}Over,149.86\nFrom before,149.86\nRod,1.01\nCap,2.50\nEnd,153.37\n"
MERGED = (
    "East,Nut,1.25\n,Pin,2.50\n,Cog,4\n,Part sum,7.75\nWest,Nut,3.10\n,Pin,9\n,Cog,1\n,Part sum,13.10\nAll,,20.85\n"
)
SETTING = {"totals": {"of": ["cost"], "without": ["part"]}, "notes": ["# *", "Mean *"], "footers": ["By part"]}
SETTINGS = {"": {}, "declared": SETTING, "unchecked": {"totals": {"without": ["part"], "like": ["*sum*"]}}}
SHIFTS = "Al,07:30\nBo,08:15\nCy,09:00\n"
MANY = "".join(f"Depot {n % 7},Part {n},{n % 5 + 1}\n" for n in range(600))


def with_subtotals(label, size):
    """Over 500 lines of small whole numbers, and the places of their subtotals."""
    blocks = [[(block + n) % 3 + 1 for n in range(size)] for block in range(600 // size)]
    text = "".join(
        "".join(f"Ely,Part {n},{cost}\n" for n, cost in enumerate(costs)) + f"Ely,{label.format(block)},{sum(costs)}\n"
        for block, costs in enumerate(blocks)
    )
    return text, [], list(range(size + 1, text.count("\n") + 1, size + 1))


# Each case gives the lines that are skipped and those that are quarantined.
FEEDS = {
    ("depot,part,cost", "declared"): {
        "records below a footer": (PLACED + "By part,,\nLate,,\nHay,Nut,5.00\n", [4, 5], [6]),
        "with a gap that records have": (PLACED + "Wem,Rod,\n,Cap,2\nBy part,,\n,Nut,5.00\n", [6], [7]),
        "a table of the same sum": (PLACED + "By part,,\nAny,Nut,112.25\nAny,Rest,37.61\n", [4, 5, 6], []),
        "a record that opens like a note": ("# 8 screw,Box,3\n,Nut,1\n# checked,,\n" + PLACED, [3], []),
        "and has a gap": (PLACED + "# 8 screw,,3\n", [], [4]),
        "a zero without a label": (PLACED + "Hay,,0.00\nAll,,149.86\n", [5], [4]),
        "a note that is spelled out": (PLACED + "Mean,,49.95\nMean Street,Nut,2\n", [4], []),
        "a mean below a declared total": (PLACED + "All,,149.86\nTypical,Any,49.95\n", [4], [5]),
    },
    ("depot,part,cost", "unchecked"): {
        "a total": (PLACED + "All,,149.86\n", [4], []),
        "a rounded one": (PLACED + "All,,150\n", [4], []),
        "a record with the same gap": ("Hay,,5.00\n" + PLACED, [], [1]),
        "or the same letters": (PLACED + "Hay,Consumables,5.00\n", [], [4]),
    },
    ("depot,part,cost", ""): {
        "a word and a round sum": ("Ely,Nut,10\nRye,Pin,26.25\nTotal,All stores,36.25\n", [], [3]),
        "a word and a gap": (PLACED + "Razem,,7\n", [], [4]),
        "a word alone": (PLACED + "Total,Oil,7\n", [], []),
        "a sum alone": ("Ely,Nut,10\nRye,Pin,26.25\nUsk,Cog,36.25\n", [], []),
        "a large file with subtotals": with_subtotals("{} together", 3),
        "of pairs": with_subtotals("Together g{}", 2),
        "of long sections": with_subtotals("Together", 150),
        "with one in its middle": (MANY + "Subtotal,North,1800\n" + MANY, [], [601]),
        "padded, and with a number": (MANY + "  TOTAL 2024 ,North,1800\n" + MANY, [], [601]),
        "with a word that ends its label": (MANY + "North Total,,1800\n" + MANY, [], [601]),
        "and every label": (MANY + "Page total,North,1800\n" + MANY, [], [601]),
        "with a gap and no word": (MANY + "Carried forward,,1800\n" + MANY, [], [601]),
        "and a grouped figure": (MANY + "North,,1 800.00\n" + MANY, [], [601]),
        "with a count": (MANY + "Row count,All,600\n", [], [601]),
        "with a mean": (MANY + "Mean,All,3\n", [], [601]),
        "with a customer": (MANY + "Total,Oil,5\n", [], []),
        "a sum with every label": (PLACED + "All,Parts,149.86\n", [], [4]),
        "merged cells": (MERGED, [], [4, 8, 9]),
        "a count cut into fields": (PLACED + "(3 rows,affected),\n", [], [4]),
    },
    ("name,hours", ""): {
        "more than a day": (SHIFTS + "Total,24:45\n", [], [4]),
        "no word": (SHIFTS + "Week,24:45\n", [], [4]),
        "times of day": (SHIFTS + "Di,17:15\n", [], []),
    },
    ("name,worked,cost", ""): {"durations as text": ("Al,38:30,3\nBo,40:15,4\nCy,12:00,1\nAll,90:45,\n", [], [4])},
    ("name,town", ""): {
        "a count": ("Al,Ely\nBo,Rye\nRows,2\n", [], [3]),
        "a wrong count": ("Al,Ely\nBo,Rye\nRows,9\n", [], [3]),
        "a name": ("Al,Ely\nBo,Rye\nCount,Usk\n", [], []),
    },
    ("name", ""): {"a count": ("Al\nBo\nCount: 2\n", [], [3]), "a name": ("Al\nBo\nCount Basie\n", [], [])},
    ("day,part,cost", ""): {
        "a word and a date of its own": (DAY + "2025-03-31,Total,13\n", [], [4]),
        "a dated sum": (DAY + "2025-03-01,All,12.85\n", [], [4]),
        "a sum on top": ("2025-03-31,All,12.85\n" + DAY, [], [1]),
        "a round sum": ("2025-03-01,A,10\n2025-03-01,B,25\n2025-03-01,C,15\n2025-03-01,D,50\n", [], []),
    },
    ("part,cost", ""): {
        "ten, twenty, thirty": ("A,10\nB,20\nTotal,30\n", [], [3]),
        "of one record": ("A,10\nYHTEENSÄ,10\n", [], [2]),
        "on top": ("合計,30\nA,10\nB,20\n", [], [1]),
        "too much": ("A,10\nB,20\nGrand total,45\n", [], [3]),
        "too little": ("A,10\nB,20\nC,20\nSumme,30\n", [], [4]),
        "one subtotal is wrong": ("A,1\nB,2\nSum A,3\nC,4\nD,4\nSum C,5\nE,2\nF,7\nSum E,9\n", [], [3, 6, 9]),
        "the largest customer first": ("Total,90\nA,20\nB,10\n", [], []),
        "a customer above a total": ("Total,4\nA,20\nB,10\nSum,34\n", [], [4]),
        "a count in whole numbers": ("A,10\nB,20\nC,5\nRows,3\n", [], [4]),
        "a count on top": ("Records,3\nA,10\nB,20\nC,5\n", [], [1]),
        "an airline": ("A,10\nB,20\nC,5\nDelta Air Lines,3\n", [], []),
        "a table with no title": (PARTS + "Part,Share\nNut,75\nRest,25\n", [], [4, 5, 6]),
        "a mean": (PARTS + "Average,49.95\n", [], [4]),
        "statistics": (PARTS + "Median,30.11\nMin,7.50\nMax,112.25\n", [], [4, 5, 6]),
        "a man named Max": (PARTS + "Max,112.25\n", [], []),
        "a grade": ("Average,3\nGood,4\nPoor,2\nGood,5\nPoor,1\nAverage,3\n", [], []),
        "not the mean": (PARTS + "Average,41.50\n", [], []),
        "sections": (SECTIONS, [], [1, 5, 6, 9]),
        "pages": (PAGES, [], [4, 5, 8]),
        "a count": (PARTS + "Lines,3\n", [], [4]),
        "a cost that equals the count": (PARTS + "Rod,3.00\n", [], []),
        "a tax": (PARTS + "Net,149.86\nTax 10%,14.99\nGross,164.85\n", [], [4, 5, 6]),
    },
}


@pytest.mark.parametrize(("header", "setting"), FEEDS)
def test_which_lines_are_skipped_and_which_quarantined(header, setting):
    weir, cases, rows = Macros(), FEEDS[header, setting], []
    columns = weir.line_columns([describe(n, n, TYPES.get(n, "varchar"), {}) for n in header.split(",")], {})
    for name, (text, *_) in cases.items():
        for number, line in enumerate(text.splitlines(), 1):
            cells = {column["cell"]: cell or None for column, cell in zip(columns, line.split(","), strict=True)}
            rows.append({"_delivery_id": name, "_record_number": number, "_records": text.count("\n"), **cells})
    found = {name: ([], []) for name in cases}
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(weir.create_value_functions())
        connection.register("given", pa.Table.from_pylist(rows))
        cells = "select *, null::varchar as _malformed, false as _is_structured from given"
        source = weir.trimmed_cells if setting else weir.worth_a_look
        query = weir.odd_lines(source(cells, columns), columns, SETTINGS[setting])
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


def test_a_wide_feed_keeps_the_columns_that_tell():
    types = {f"t{n}": "varchar" for n in range(70)} | {"cost": "double"}
    settings = {"not_records": {"totals": {"without": "t40"}}}
    kept = Macros().line_columns([describe(name, name, data_type, {}) for name, data_type in types.items()], settings)
    assert [column["name"] for column in kept] == [*(f"t{n}" for n in (*range(20), 40, *range(60, 70))), "cost"]


def test_the_structured_formats_are_the_readers():
    extensions = {
        each[1:] for name, some in readers._EXTENSIONS.items() if name not in ("csv", "excel") for each in some
    }
    assert set(Macros().structured_formats().split("|")) == extensions


def test_an_exact_sum_with_a_date_is_a_question(tmp_path):
    (file := tmp_path / "a.csv").write_text(f"day,part,cost\n{DAY}2025-03-01,All,12.85\n")
    with pytest.raises(WeirError, match="totals: record 4"):
        propose({"a.csv": file}, {})
