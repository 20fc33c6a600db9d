"""Lines that are not records, in builds: those that a contract covers, and those that a later file brings."""

from decimal import Decimal

import openpyxl
import pytest

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("test_lines")

HEAD = "depot,part,cost\n"
ROWS = "Ely,Hinge,12.25\nRye,Latch,7.50\nDiss,Hinge,3.10\nWem,Screw,40.00\n"
OTHERS = "Hay,Nut,2.25\nUsk,Pin,17.50\nDiss,Hinge,3.10\nLooe,Cog,40.00\n"
SUM = Decimal("62.85")
MANY = "".join(f"Depot {n % 7},Part {n},{n % 13}.25\n" for n in range(700))
SUM_OF_MANY = sum(n % 13 + Decimal("0.25") for n in range(700))
COLUMNS = {"depot": "varchar", "part": "varchar", "cost": "decimal(9, 2)"}
DECLARED = {
    "totals": {"of": "cost", "without": "part"},
    "headers": True,
    "notes": ["# *", "It's (net) *", "Wem *", "GBP"],
    "counts": ["Record count: *"],
    "footers": ["Sums by part"],
}

COVERED = {
    "total": (ROWS + "All,,62.85\n", 4, 1),
    "on_top": ("All,,62.85\n" + ROWS, 4, 1),
    "subtotals": (ROWS + "One,,62.85\n" + HEAD + OTHERS + "Two,,62.85\nBoth,,125.70\n", 8, 4),
    "notes": ("# a, b, c, d\n" + ROWS + "it's (NET) of tax,,\n", 4, 2),
    "footer": (ROWS + "Sums by part,,\nHinge,x,15.35\nRest,x,47.50\n", 4, 3),
    "units_and_count": (",,GBP\n" + ROWS + "Record count: 4\n", 4, 2),
    "none": (ROWS, 4, 0),
}
STRAY = {
    "total": (ROWS + "Celkem,,62.85\n", [5]),
    "no_label": (",,62.85\n" + ROWS, [1]),
    "rounded": (ROWS + "All,,63\n", [5]),
    "subtotals": (ROWS + "One,,62.85\n" + ROWS + "Two,,62.85\n", [5, 10]),
    "footer": (ROWS + "Key:,,\nH,Hinge,\n", [5, 6]),
    "small_table": (ROWS + "By part,,\nPart,Kind,Sum\nHinge,x,15.35\nRest,x,47.50\n", [5, 6, 7, 8]),
    "large_total": (MANY + f"All,,{SUM_OF_MANY}\n", [701]),
    "large_subtotals": ((ROWS + "Sum,,62.85\n") * 150, list(range(5, 751, 5))),
    "large_comment": (MANY + "# a new page,,\n" + MANY, [701]),
    "large_clean": (MANY, []),
    "a_sum_by_chance": (ROWS + "Usk,Bolt,62.85\n", []),
    "a_name_by_chance": (ROWS + "Total,Bolt,6.85\n", []),
    "every_column": (ROWS + "Total,All stores,62.85\n", [5]),
}
ALL_TEXT = {
    "header": (ROWS + "DEPOT,Part,cost\n" + OTHERS, [5]),
    "large_header": (MANY + HEAD + MANY.replace("Part", "Item"), [701]),
    "total": (ROWS + "All,,62.85\n", [5]),
    "footer": (ROWS + "-----,----,----\nEnd of the list,,\n", [5, 6]),
}
OBJECTS = {
    "program": '{"depot": "Note: a depot with no figures yet"}',
    "sum": '{"cost": 4}',
    "named_sum": '{"depot": "Total", "part": "All", "cost": 4}',
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("lines"))
    lenient = [rule("weir.max_reject_ratio", ratio=1)]
    project.add_feed("covered", COLUMNS, files="*", extract="incremental", not_records=DECLARED)
    project.add_feed("stray", COLUMNS, lenient, files="*", extract="incremental")
    project.add_feed("all_text", dict.fromkeys(COLUMNS, "varchar"), lenient, files="*", extract="incremental")
    project.add_feed("keyed", COLUMNS, key="depot", extract="full", not_records=DECLARED)
    hours = {"totals": {"of": "hours", "like": "Total *"}}
    project.add_feed("shifts", {"name": "varchar", "hours": "time"}, files="*", not_records=hours)
    project.add_feed("trusted", COLUMNS, not_records={"look_for": []})
    for feed, files in (("covered", COVERED), ("stray", STRAY), ("all_text", ALL_TEXT)):
        for name, (text, *_) in files.items():
            project.deliver(f"{feed}/{name}.csv", HEAD + text.replace("Ely", name).replace("Depot 0", name))
    project.deliver("covered/wrong.csv", HEAD + ROWS + "All,,62.86\n")
    project.deliver("covered/short.csv", HEAD + OTHERS + "Record count: 5\n")
    project.deliver("covered/units.csv", HEAD + ",,pence\n" + MANY)
    for feed in ("covered", "stray"):
        project.deliver(f"{feed}/twice.csv", (HEAD + OTHERS) * 2)
    for name, last in OBJECTS.items():
        project.deliver(f"stray/{name}.jsonl", '{"depot": "a", "part": "b", "cost": 1}\n' * 4 + last + "\n")
    for name, total in (("right", "35:30"), ("wrong", "35:31")):
        project.deliver(f"shifts/{name}.csv", f"name,hours\n{name},17:30\nBo,18:00\nTotal,{total}\n")
    project.deliver("keyed/2025-03-01.csv", HEAD + ROWS + "Ely,,62.85\n")
    project.deliver("trusted/2025-03-01.csv", HEAD + ROWS + "Usk,,62.85\n")
    book = openpyxl.Workbook()
    for row in ([*COLUMNS], ["Ely", "Nut", 0.1], ["Rye", "Pin", 0.2], ["All", None, 0.1 + 0.2], [], ["# a note"]):
        book.active.append(row)
    book.save(project.root / "book.xlsx")
    project.deliver("covered/book.xlsx", (project.root / "book.xlsx").read_bytes())
    project.said = project.build(expect=1).output
    return project


def counts(project, path):
    fates = "status, rows_accepted, rows_skipped, rows_quarantined"
    return project.rows(f"select {fates} from audit.deliveries where path = '{path}'")[0]


@pytest.mark.parametrize("name", COVERED)
def test_covered_lines_are_counted_as_skipped(project, name):
    _, accepted, skipped = COVERED[name]
    assert counts(project, f"covered/{name}.csv") == ("accepted", accepted, skipped, 0)
    rows = "stg_covered join audit.deliveries on _delivery_id = delivery_id"
    sums = f"select sum(cost) from {rows} where path = 'covered/{name}.csv'"
    assert project.rows(sums) == [(SUM * accepted / 4,)]


def test_skipped_lines_are_listed_and_accounted_for(project):
    listed = "select record_number, kind, line from audit.skipped where path = 'covered/book.xlsx' order by 1"
    assert project.rows(listed) == [(3, "total", "All, 0.3"), (4, "note", "# a note")]
    assert project.rows("from audit.unaccounted") == []
    assert project.rows("from audit.quarantine where feed = 'covered' and path <> 'covered/units.csv'") == []


def test_a_line_that_casts_doubt_on_the_records_holds_its_file(project):
    twice = "record 5 is the header again, and the records below it repeat earlier ones"
    units = "record 1 is a note below the header that not_records does not describe, so the units may have changed"
    held = project.rows("select path, reason from audit.deliveries where status <> 'accepted' order by 1")
    assert held == [
        ("covered/short.csv", "the count in record 5 is not the number of records, 4"),
        ("covered/twice.csv", twice),
        ("covered/units.csv", units),
        ("covered/wrong.csv", "the total of cost in record 5 is not the sum of its records"),
        ("shifts/wrong.csv", "the total of hours in record 3 is not the sum of its records"),
        ("stray/twice.csv", twice),
    ]
    assert counts(project, "shifts/right.csv") == ("accepted", 2, 1, 0)


@pytest.mark.parametrize(
    ("path", "numbers"),
    [
        (f"{feed}/{name}.csv", numbers)
        for feed, files in (("stray", STRAY), ("all_text", ALL_TEXT))
        for name, (_, numbers) in files.items()
    ]
    + [(f"stray/{name}.jsonl", [5]) for name in OBJECTS if name != "program"],
)
def test_lines_that_no_contract_covers_are_quarantined(project, path, numbers):
    found = project.rows(f"select distinct record_number from audit.quarantine where path = '{path}' order by 1")
    assert [number for (number,) in found] == numbers


def test_the_quarantine_names_the_setting(project):
    [(name, reason)] = project.rows("select rule, reason from audit.quarantine where path = 'stray/total.csv'")
    assert name == "not_a_record" and "not_records" in reason


def test_a_total_takes_no_key(project):
    assert project.rows("select cost, _is_stale from stg_keyed where depot = 'Ely'") == [(Decimal("12.25"), False)]


def test_nothing_is_suspected_where_the_format_or_the_contract_rules_it_out(project):
    assert counts(project, "stray/program.jsonl") == counts(project, "trusted/2025-03-01.csv") == ("accepted", 5, 0, 0)
