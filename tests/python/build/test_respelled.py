"""A sender whose spelling changes has the file held, where most of its values would pass as something else."""

import pytest

from harness import Project, rule
from workbooks import book

pytestmark = pytest.mark.xdist_group("test_respelled")


def test_the_other_date_order_or_decimal_mark_holds_a_file_and_a_stray_value_does_not(tmp_path):
    project, others = Project.empty(tmp_path), [f"dose_{n}" for n in range(40)]
    columns = dict.fromkeys(others, "decimal(9, 3)") | {"seen": "date", "dose": "decimal(9, 3)"}
    lenient = [rule("weir.max_reject_ratio", ratio=1)]
    project.add_feed("a", columns, lenient, files="*.csv", extract="incremental", date_order="dmy", decimal=".")
    files = {
        "month_first": "2/1/2026;1 2/13/2026;1",
        "commas": "1/2/2026;1.250 1/2/2026;2,5",
        "stray_date": "1/2/2026;1 13/2/2026;1 2/13/2026;1",
        "stray_number": "1/2/2026;1.250 1/2/2026;1.5 1/2/2026;2,5",
        "harmless": "2/2/2026;1 2/13/2026;2,5",
    }
    for name, rows in files.items():
        lines = ["1.5;" * len(others) + row for row in rows.split()]
        project.deliver(f"a/{name}.csv", "\n".join([";".join(columns), *lines]) + "\n")
    project.build(expect=1)
    assert project.rows("select path, reason from audit.deliveries where status = 'held' order by 1") == [
        ("a/commas.csv", 'dose seems to be written with decimal ",", and would be misread'),
        ("a/month_first.csv", 'seen seems to be written with date_order "mdy", and would be misread'),
    ]


FEES = ["item", "no", "fee"]
MAY, JUNE = [FEES, ["a", 1, 2.5], ["b", 2, 4.25]], [FEES, ["a", 1, 7.1], ["b", 2, 1.2]]
JULY = [FEES, ["a", 1, 9], ["b", 2, 11]]
FILES = {
    "open/01_first.csv": ("$5;1.5 $6;2", None),
    "open/02_plain.csv": ("5;1.250 6;2.125", "weight has numbers like 1.250"),
    "open/03_euros.csv": ("€5;1 €6;2", "fee has amounts in € and in $"),
    "open/04_both.csv": ("$5;1 $6;2 -7€;3", "fee has amounts in € and in $"),
    "open/05_commas.csv": ("2,50;1.250 1.5;1", "weight has numbers like 1.250"),
    "open/06_points.csv": ("2.50;1.250 3;980", None),
    "open/07_quarantined.csv": ("$5;1 €6;heavy", None),
    "points/1_alone.csv": ("5;1.250 6;2.125", None),
    "points/2_thousands.csv": ("5;1.250 6;980", "weight has numbers like 1.250"),
    "points/3_stored.json": ('[{"fee":5,"weight":1.250},{"fee":6,"weight":980}]', None),
    "counts/thousands.csv": ("5;1.250 6;2.000", "weight seems to be written with decimal"),
    "sheets/months.xlsx": ({"May": MAY, "June": JUNE, "July": JULY}, None),
    "sheets/total.xlsx": ({"May": MAY, "Sum": [FEES, ["a", 1, 9.6], ["b", 2, 5.45]], "June": JUNE}, "the sheet Sum"),
    "sheets/part.xlsx": ({"May": MAY, "June": JUNE, "Q2": [FEES, ["c", 5, 15.05]], "July": JULY}, "the sheet Q2"),
    "sheets/all.xlsx": ({"All": MAY + JULY[1:], "May": MAY, "July": JULY}, "the sheet All"),
}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("open"))
    settings = {"tests": [rule("weir.max_reject_ratio", ratio=1)], "files": "*", "extract": "incremental"}
    for feed in ("open", "points"):
        project.add_feed(feed, {"fee": "decimal(9, 2)", "weight": "double"}, **settings)
    project.add_feed("counts", {"fee": "integer", "weight": "integer"}, decimal=".", **settings)
    columns = {"item": "varchar", "no": "integer", "fee": "decimal(9, 2)", "sheet": "varchar"}
    project.add_feed("sheets", columns, sheet="*", **settings)
    for path, (rows, _) in FILES.items():
        text = "\n".join(["fee;weight", *rows.split(), ""]) if path.endswith(".csv") else rows
        project.deliver(path, book("xlsx", **rows) if isinstance(rows, dict) else text)
    project.build(expect=1)
    return {
        path: (status, reason)
        for path, status, reason in project.rows("select path, status, reason from audit.deliveries")
    }


@pytest.mark.parametrize("path", FILES)
def test_a_file_is_held_if_its_numbers_disagree_or_a_sheet_adds_up_others(judged, path):
    (status, reason), expected = judged[path], FILES[path][1]
    assert status == ("held" if expected else "accepted"), reason
    assert not expected or reason.startswith(expected)
