"""Totals against a ledger: the comparison in plain DuckDB, then the test in real builds."""

import json
import random
from collections import Counter, defaultdict
from datetime import date
from types import SimpleNamespace

import duckdb
import pytest

from harness import Project, rule, trials
from weir.dbt.macros import Macros

WEIR = Macros()
TABLES = {
    "mart": "month int, unit text, amount decimal(18, 3)",
    "ledger": "month int, unit text, amount decimal(18, 3)",
    "rejects": "month int, unit text, amount decimal(18, 3)",
    "listed": "month text, unit text, variance double, reason text",
}


def compare(columns, tables, types=TABLES, **arguments):
    arguments = {"by": ["month", "unit"], "accepted": "listed", "quarantine": "rejects"} | arguments
    with duckdb.connect() as connection:
        for table, definition in types.items():
            connection.execute(f"create table {table} ({definition})")
            for row in tables.get(table, []):
                connection.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)
        query = WEIR.reconciliation("mart", "ledger", "amount", **arguments)
        return connection.sql(f"select {columns} from ({query}) order by all").fetchall()


ONE, TWO = (1, "a", 5), (2, "a", 5)
OK, OPEN, SHORT = ("reconciled", None), ("open", None), ("unreconciled", None)
NOT_OURS, NOT_THEIRS = ("unreconciled", "not in the warehouse"), ("unreconciled", "not in the ledger")
DOUBLED = ("unreconciled", "the ledger has 2 rows (set sum_ledger if they add up)")
EMPTY = ("unreconciled", "the ledger is empty")
PERIOD = {"period": "month"}


@pytest.mark.parametrize(
    ("mart", "ledger", "arguments", "expected"),
    [
        ([ONE, TWO], [ONE], {}, [OK, NOT_THEIRS]),
        ([ONE, TWO], [ONE], PERIOD, [OPEN, OK]),
        ([ONE, TWO], [TWO], PERIOD, [OK, NOT_THEIRS]),
        ([ONE, (1, "b", 5)], [ONE], PERIOD, [OK, NOT_THEIRS]),
        ([ONE, (None, "a", 5)], [ONE], PERIOD, [OK, NOT_THEIRS]),
        ([ONE], [ONE, TWO], PERIOD, [OK, NOT_OURS]),
        ([(1, None, 5)], [(1, None, 5)], {}, [OK]),
        ([(1, None, 5)], [(1, "", 5)], {}, [NOT_THEIRS, NOT_OURS]),
        ([ONE], [], PERIOD, [EMPTY]),
        ([ONE, (1, "a", -5)], [], {"by": None}, [EMPTY]),
        ([], [ONE], {"by": None}, [NOT_OURS]),
        ([ONE, ONE], [ONE, ONE], {}, [DOUBLED]),
        ([ONE, TWO], [ONE, TWO], {"by": "unit", "sum_ledger": True}, [OK]),
        ([(1, "a", 0)], [(1, "a", None)], {}, [("unreconciled", "the ledger gives no amount")]),
        ([(1, "a", 5.001)], [ONE], {}, [SHORT]),
        ([(1, "a", 5.001)], [ONE], {"decimals": 2}, [OK]),
        ([(1, "a", 2.503), (1, "a", 2.503)], [ONE], {"decimals": 2}, [SHORT]),
        ([(1, "a", 4.95), (2, "a", 5.051)], [ONE, TWO], {"tolerance": 0.05}, [OK, SHORT]),
        (
            [ONE],
            [(11, "A", 500)],
            {"theirs": {"month": "month - 10", "unit": "lower(unit)", "amount": "amount / 100"}},
            [OK],
        ),
        ([ONE, ONE], [(1, "a", 2)], {"ours": {"amount": 1}}, [OK]),
    ],
)
def test_what_one_side_lacks_or_repeats(mart, ledger, arguments, expected):
    assert compare("status, problem", {"mart": mart, "ledger": ledger}, **arguments) == expected


@pytest.mark.parametrize(
    ("lines", "status", "problems"),
    [
        ([("1", "a", -2, "lost"), ("1", "a", -2, "twice")], "accepted", []),
        (
            [("1", "a", -1, "half"), ("1", "a", -1, "half")],
            "unreconciled",
            ["1 a accepts nothing: the variance is -2"] * 2,
        ),
        ([("1", "a", -2, " ")], "unreconciled", ["1 a accepts nothing: it gives no reason"]),
        ([("1", None, -2, "any unit")], "unreconciled", ["1 accepts nothing: no closed total has these values"]),
        ([("1", "a", None, "any amount")], "unreconciled", ["1 a accepts nothing: the variance is -2"]),
    ],
)
def test_an_accepted_variance_covers_its_grain_and_amount_alone(lines, status, problems):
    found = compare("status, problem", {"mart": [(1, "a", 3)], "ledger": [ONE], "listed": lines})
    assert found == [(status, None), *(("unused", f"the line {words}") for words in problems)]


@pytest.mark.parametrize(
    ("ours", "theirs", "period", "outcome"),
    [
        ("timestamp '2026-03-01 10:00:00'", "date '2026-03-01'", "day", "day has a time of day"),
        ("timestamp '2026-03-01 10:00:00'", "timestamp '2026-03-01'", "day", "day has a time of day"),
        ("timestamp '2026-03-01 10:00:00'", "date '2026-03-01'", None, "not in the ledger"),
        ("timestamp '2026-03-01 10:00:00'", "timestamp '2026-03-01 09:00:00'", "day", "open"),
        ("timestamp '2026-03-02'", "date '2026-03-01'", "day", "open"),
        ("9", "'10'", "day", "day is text on one side only"),
        ("'9'", "10", None, "day is text on one side only"),
        ("'9'", "'10'", "day", "day is text that may not sort"),
        ("'Jan 2026'", "'Feb 2026'", "day", "day is text that may not sort"),
        ("'31/01/2026'", "'01/02/2026'", "day", "day is text that may not sort"),
        ("'2026-04'", "'2026-03'", "day", "open"),
        ("10.0", "9", "day", "open"),
    ],
)
def test_a_period_is_open_only_if_it_is_surely_later(ours, theirs, period, outcome):
    mart, ledger = (f"(select {day} as day, 1 as amount)" for day in (ours, theirs))
    query = WEIR.reconciliation(mart, ledger, "amount", by="day", period=period)
    [(status, problem)] = duckdb.sql(f"select status, problem from ({query}) where warehouse_amount = 1").fetchall()
    assert status == "open" if outcome == "open" else (status == "unreconciled" and outcome in problem)


def test_floats_add_up_exactly_and_one_that_is_no_number_is_an_error():
    types = {"mart": "amount double", "ledger": "amount double"}
    plain = {"by": None, "accepted": None, "quarantine": None}
    assert compare("status", {"mart": [[0.1]] * 3, "ledger": [[0.3]]}, types, **plain) == [("reconciled",)]
    assert compare("status", {"mart": [[1e16], [1]], "ledger": [[1e16]]}, types, **plain) == [("unreconciled",)]
    with pytest.raises(duckdb.ConversionException):
        compare("status", {"mart": [["nan"]], "ledger": [["nan"]]}, types, **plain)


@pytest.mark.parametrize("seed", range(trials("RECONCILIATIONS", 5)))
def test_random_books_get_the_verdicts_of_plain_python(seed):
    draw = random.Random(seed)

    def rows(count, months):
        return [(draw.choice(months), draw.choice(["a", None]), draw.randint(-2, 2)) for _ in range(count)]

    tables = {"mart": rows(12, [1, 2, 3, 4, None]), "ledger": rows(5, [1, 2, 3]), "rejects": rows(6, [1, 2, 3, 5])}
    tables["listed"] = [(*row, "known") for row in rows(15, [1, 2, 3, None])]
    ours, theirs, rejected = (defaultdict(list) for _ in range(3))
    for amounts, table in zip((ours, theirs, rejected), tables.values(), strict=False):
        for month, unit, amount in table:
            amounts[month, unit].append(amount)
    expected, last = set(), max(month for month, _ in theirs)
    for grain in {*ours, *theirs}:
        variance = sum(ours[grain]) - sum(theirs[grain])
        status = "accepted" if (*grain, variance, "known") in tables["listed"] else "unreconciled"
        status = "unreconciled" if len(theirs[grain]) > 1 else status if variance else "reconciled"
        is_open = (grain[0] or 0) > last
        expected.add(
            (*grain, *((None, None, "open") if is_open else (variance, variance and -sum(rejected[grain]), status)))
        )
    found = compare("month, unit, variance, variance_in_quarantine, status", tables, period="month")
    assert Counter(row for row in found if row[-1] != "unused") == Counter(expected)


FACT = """
    {{ config(group='sales', meta={'publish': true}) }}
    {{ weir.incremental_by_date('day', rows='stg_lines') }}
    select day, quantity, price from {{ ref('stg_lines') }} where {{ weir.is_pending('day') }}
"""
BOOKS = {
    "to": "ref('stg_control')",
    "total": "amount",
    "by": ["day"],
    "period": "day",
    "ours": {"amount": "quantity * price"},
    "theirs": {"day": "booked_on", "amount": "cents / 100"},
    "accepted": "ref('waived')",
    "quarantine": "ref('stg_lines')",
}
MISTAKES = {
    "misspelt": ({"ours": {"amuont": "price"}}, "SQL is given for amuont"),
    "shadowing": ({"by": ["day", "status"]}, "by cannot have the name status"),
    "periodless": ({"period": "month"}, "period is month, which is not in by"),
}


def named(name, **arguments):
    return {"weir.reconciles": {"name": name, "arguments": arguments}}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("books"))
    story = SimpleNamespace(project=project)
    lenient = [rule("weir.max_reject_ratio", ratio=1)]
    columns = {"day": "date", "quantity": ("integer", rule("weir.in_range", max=9)), "price": "decimal(9, 2)"}
    project.add_feed("lines", columns, lenient, group="sales", event_time="day")
    project.add_feed("control", {"booked_on": "date", "cents": "integer"}, lenient, group="finance", key="booked_on")
    project.write("models/fact.sql", FACT)
    project.write("models/fact.yml", {"models": [{"name": "fact", "data_tests": [named("books", **BOOKS)]}]})
    project.write("models/calendar.sql", "{{ config(group='sales') }} {{ weir.date_dimension({'fact': 'day'}) }}")
    project.write("seeds/waived.csv", "day,variance,reason\n2024-01-01,-0.5,lost\n2024-01-02,3,mended\n")
    types = dict.fromkeys(("day", "variance", "reason"), "varchar")
    project.write("seeds/waived.yml", {"seeds": [{"name": "waived", "config": {"column_types": types}}]})

    def build(name, expect):
        output = project.build(expect=expect).output
        results = json.loads((project.root / "target/run_results.json").read_text())["results"]
        [status] = [result["status"] for result in results if ".books." in result["unique_id"]]
        lines = [" ".join(line.split()) for line in output.splitlines()]
        published = [project.published(f"select count(*) from {table}")[0][0] for table in ("fact", "control")]
        setattr(story, name, SimpleNamespace(status=status, lines=lines, published=published))

    rows = "2024-01-01,2,1.25\n2024-01-01,10,1\n2024-01-02,1,4\n2024-01-04,1,1\n9999-12-31,1,1\n"
    project.deliver("lines/2024-01-04.csv", "day,quantity,price\n" + rows)
    project.deliver("control/2024-01-03.csv", "booked_on,cents\n2024-01-01,300\n2024-01-02,400\n")
    build("agreed", 0)
    restated = "2024-01-01,1300\n2024-01-02,oops\n2024-01-03,0\n2024-01-04,oops\n"
    project.deliver("control/2024-01-05.csv", "booked_on,cents\n" + restated)
    build("restated", 1)
    return story


@pytest.mark.xdist_group("reconciles")
class TestInABuild:
    def test_an_accepted_variance_publishes_and_one_that_has_gone_warns(self, story):
        assert (story.agreed.status, story.agreed.published) == ("warn", [4, 2])
        assert "3 unused the line 2024-01-02 accepts nothing: the variance is 0" in story.agreed.lines

    def test_a_change_of_the_ledger_alone_holds_back_the_mart_and_says_why(self, story):
        assert (story.restated.status, story.restated.published) == ("fail", [4, 3])
        assert "2024-01-01 13 2.5 -10.5 -10 unreconciled" in story.restated.lines
        assert any(line.startswith("- sales ") and "The test books" in line for line in story.restated.lines)

    def test_a_ledger_row_in_quarantine_does_not_leave_its_day_open_or_as_it_was(self, story):
        assert "unreconciled 2 row(s) of the ledger are in quarantine" in story.restated.lines

    def test_a_stray_date_brings_only_its_month(self, story):
        assert story.project.rows("select count(*), max(dt) from calendar") == [(62, date(9999, 12, 31))]


def test_a_wrong_name_is_an_error_and_a_table_of_totals_is_tested_as_it_is(tmp_path):
    project = Project.bare(tmp_path)
    project.write("models/m.sql", "select 1 as day, 'paid' as status, 1 as amount")
    project.write("models/t.sql", "{{ weir.reconciliation('(select 1 as n)', '(select 2 as n)', 'n') }}")
    same = {"to": "ref('m')", "total": "amount", "by": ["day"]}
    tests = [named(name, **same | arguments) for name, (arguments, _) in MISTAKES.items()]
    tests += [named("sound", **same), named("no_ledger")]
    models = [{"name": "m", "data_tests": tests}, {"name": "t", "data_tests": [named("table")]}]
    project.write("models/m.yml", {"models": models})
    project.build(expect=1)
    results = json.loads((project.root / "target/run_results.json").read_text())["results"]
    results = {result["unique_id"].split(".")[2]: result for result in results}
    assert [results[name]["status"] for name in ("sound", "no_ledger", "table")] == ["pass", "error", "fail"]
    for name, (_, words) in MISTAKES.items():
        assert words in results[name]["message"]
