"""Layouts of text and sheets, from `weir add` to published rows. Later files are read by the contract alone."""

from datetime import date
from decimal import Decimal

import pytest
from test_add import add, new_project

from workbooks import book

pytestmark = pytest.mark.xdist_group("test_add_text_and_sheets")

PLAN = [["Zone", "Shop", "Plan", None, "Real"], [None, None, "In", "Out", "In", "Out"], ["East", "Ely", 1, 2, 3, 4]]
PLAN += [[None, "Rye", 5, 6, 7, 8]]
MERGES = [(0, 0, 1, 0), (0, 1, 1, 1), (0, 2, 0, 3), (0, 4, 0, 5), (2, 0, 3, 0)]
FEES = ["id", "fee"]
FEEDS = {
    "dump": ({"a.txt": "1~|~a\\nb~|~2.5\n2~|~\\N~|~3\n"}, "--header id,note,fee --separator ~|~ --escape backslash"),
    "report": ({"Fees_May_2025.txt": "ID  TOWN      FEE\n7   St Ives  2.50\n"}, "--widths 4,8,5"),
    "plans": ({"a.ods": book("ods", MERGES, s=PLAN)}, ""),
    "months": (
        {"a.xls": book("xls", May=[FEES, [1, 2]], June=[FEES[::-1], [4, 3]], Notes=[["Hi"]])},
        "--sheet * --sheet !Notes",
    ),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("sheets"))
    for feed, arguments in FEEDS.items():
        add(project, feed, *arguments)
    project.deliver("dump/b.txt", "3~|~C:\\\\tmp~|~4\n")
    project.deliver("report/Fees_June_2025.txt", "Fees\n\nID  TOWN      FEE\n8   Ely     13.00\n")
    project.deliver("months/b.xls", book("xls", July=[FEES, [5, 6]]))
    project.build()
    return project


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("from dump", [(1, "a\nb", 2.5), (2, None, 3), (3, "C:\\tmp", 4)]),
        ("from report", [(7, "St Ives", Decimal("2.5"), date(2025, 5, 1)), (8, "Ely", 13, date(2025, 6, 1))]),
        ("select zone, shop, plan_out, real_in from plans", [("East", "Ely", 2, 3), ("East", "Rye", 6, 7)]),
        ("select id, fee, sheet from months", [(1, 2, "May"), (3, 4, "June"), (5, 6, "July")]),
    ],
)
def test_what_is_published(shop, query, rows):
    assert sorted(shop.published(query)) == rows


def test_each_sheets_total_is_noticed(tmp_path):
    may = [["item", "qty", "fee"], ["a", 1, 2.5], ["b", 2, 4], ["Total", 3, 6.5]]
    june = [may[0], ["a", 4, 1.5], ["c", 7, 8], ["Total", 11, 9.5]]
    said = add(new_project(tmp_path), "f", {"a.xlsx": book("xlsx", May=may, June=june)}, "--sheet *", expect=1)
    assert "look like totals: record 3 of a.xlsx, record 6 of a.xlsx" in said
