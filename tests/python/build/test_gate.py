"""Row rules. Each case is a feed of one project, which is built twice."""

from datetime import date
from decimal import Decimal

import pytest

from gate import as_csv, counts
from harness import Project, rule

pytestmark = pytest.mark.xdist_group("gate")

ANY_RATIO = rule("weir.max_reject_ratio", ratio=1)
PERSONAL = {"meta": {"personal": True}}
AWKWARD = [
    "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch",
    "'); drop table x; --",
    "{{ 1+1 }}",
    "<script>",
    "=1+1",
    'two\nlines, "quoted"',
    "12345678901234567890",
    "12345678901234567891",
    "007",
    "7",
]


def ten_thousand():
    rows = [[number, 5] for number in range(9_980)]
    rows += [[number, -5] for number in range(20_000, 20_010)]
    rows += [[number, 6] for number in range(6)]
    return [["id", "amount"], *rows, *[[1, 2, 3]] * 4]


def add_row_cases(project):
    def feed(name, columns, content, tests=(ANY_RATIO,), **settings):
        project.add_feed(name, columns, tests, **settings)
        project.deliver(f"{name}/2024-03-10.csv", content)

    at_least_zero = rule("weir.in_range", min=0)
    feed(
        "people",
        {
            "country": ("varchar", "not_null"),
            "age": "integer",
            "birth_date": ("date", PERSONAL),
            "amount": ("decimal(8, 2)", at_least_zero),
        },
        "country,age,birth_date,amount\n,forty,04-2020-15,-1\nGB,40,1980-01-31,1\n",
    )
    feed(
        "months",
        {
            "month": ("varchar", "not_null", rule("weir.fits_pattern", pattern=r"\d{4}-\d\d")),
            "sales": ("decimal(8, 2)", "not_null", at_least_zero),
        },
        "month,sales\n2024-01,560\n2024-02,-30\n2024-03,\n,5\n2024-04,five hundred\n15-2024-03,5\n",
    )
    project.write(
        "macros/is_even.sql",
        "{% test is_even(model, column_name) %}"
        "{{ weir.row_rule(model, column_name ~ ' % 2 = 0', 'must be even') }}{% endtest %}",
    )
    only_b = {"not_null": {"config": {"where": "kind = 'b'"}}}
    feed(
        "kinds",
        {
            "starts": ("date", rule("weir.in_range", min=date(2020, 1, 1)), rule("weir.near_batch_date", days=3)),
            "ends": "date",
            "kind": ("varchar", rule("accepted_values", values="{{ var('kinds', ['a', 'b']) }}")),
            "code": ("varchar", rule("weir.has_length", max=3), rule("weir.has_length", "warn", min=2), only_b),
            "pairs": ("integer", "is_even"),
            "month": ("varchar", rule("relationships", to="ref('stg_months')", field="month")),
        },
        """\
        starts,ends,kind,code,pairs,month
        2024-03-10,2024-03-09,a,abc,2,2024-01
        2024-03-06,2024-03-11,c,abcd,3,2024-02
        2024-03-07,2024-03-11,a,x,2,2024-01
        2024-03-13,,a,,,
        2024-03-13,,b,,,
        """,
        tests=[ANY_RATIO, rule("weir.holds", expression="starts <= ends")],
        depends_on=["months"],
    )
    feed("sent", {"id": "integer", "amount": ("integer", at_least_zero)}, as_csv(ten_thousand()), (), key="id")
    feed(
        "long",
        {"quantity": "integer", "note": "varchar"},
        "quantity,note\n" + "1,x\n" * 30_000 + '2.75,x\n17850.0,"a, b"\n',
    )
    feed("many", {"n": ("integer", at_least_zero)}, "n\n" + "-1\n" * 500)
    feed("texts", {"text": "varchar"}, as_csv([["A title\nin two lines"], ["text"], *zip(AWKWARD)]), key="text")
    feed("pairs", {"a": "varchar", "b": ("varchar", "not_null")}, "a,b\nx,\nx,y\n", key=["a", "b"])
    feed(
        "names",
        {"order_id": "integer", "odd": ("varchar", {"meta": {"aliases": ["Price ($)"]}}), "delivery_id": "integer"},
        "PRICE ($), Order ID ,_delivery_id,\n2,1,99,\n",
    )
    project.add_feed("unsent", {"id": "integer", "at_time": "timestamp"})


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("rows"))
    add_row_cases(project)
    project.build()
    project.build()
    return project


def quarantine(project, feed, table="quarantine"):
    query = f"select record_number, rule, column_name, value from audit.{table} where feed = '{feed}' order by all"
    return project.rows(query)


def test_a_row_is_quarantined_with_every_reason_and_its_text(rows):
    assert quarantine(rows, "people") == [
        (1, "format", "birth_date", "04-2020-15"),
        (1, "presence", "country", ""),
        (1, "range", "amount", "-1"),
        (1, "type", "age", "forty"),
    ]
    assert counts(rows, "people/2024-03-10.csv") == (2, 1, 1, 0, 0)
    assert rows.rows("select count(*) from audit.quarantine where reason is null or record is null") == [(0,)]


def test_each_bad_month_breaks_one_rule(rows):
    broken = [rule for _, rule, _, _ in quarantine(rows, "months")]
    assert broken == ["range", "presence", "presence", "type", "format"]
    assert rows.published("from months") == [("2024-01", 560)]


def test_each_kind_of_rule_has_its_name(rows):
    assert [row[:3] for row in quarantine(rows, "kinds")] == [
        (1, "consistency", None),
        (2, "allowed_values", "kind"),
        (2, "event_time", "starts"),
        (2, "is_even", "pairs"),
        (2, "length", "code"),
        (2, "reference", "month"),
        (5, "presence", "code"),
    ]


def test_a_warning_flags_the_row_and_lets_it_in(rows):
    assert quarantine(rows, "kinds", "warnings") == [(3, "length", "code", "x")]
    assert rows.published("select code from kinds order by starts") == [("x",), (None,)]


def test_every_record_sent_is_accounted_for_and_can_be_listed(rows):
    assert counts(rows, "sent/2024-03-10.csv") == (10_000, 9_980, 14, 6, 0)
    assert [row[0] for row in quarantine(rows, "sent")] == [*range(9_981, 9_991), *range(9_997, 10_001)]
    assert quarantine(rows, "sent")[-1] == (10_000, "malformed", None, "1,2,3")
    replaced = "from screened_sent anti join stg_sent using (_record_number) select id where _errors is null order by 1"
    assert rows.rows(replaced) == [(number,) for number in range(6)]


def test_late_surprises_in_a_long_file_are_neither_rounded_nor_misread(rows):
    assert quarantine(rows, "long") == [(30_001, "type", "quantity", "2.75")]
    assert rows.published("from long where quantity <> 1") == [(17_850, "a, b")]


def test_all_failures_are_listed_and_counted(rows):
    assert len(quarantine(rows, "many")) == 500
    assert rows.rows("select failures from audit.rules where feed = 'many' and rule = 'range'") == [(500,)]


def test_text_stays_whole_and_distinct(rows):
    assert sorted(text for (text,) in rows.published("from texts")) == sorted(AWKWARD)


def test_a_null_part_of_a_key_is_quarantined_once_in_two_builds(rows):
    assert quarantine(rows, "pairs") == [(1, "presence", "b", "")]


def test_columns_are_found_by_name(rows):
    assert rows.published("from names") == [(1, "2", 99)]


def test_a_feed_with_no_files_is_published_empty(rows):
    assert rows.published("from unsent") == []
    assert [row[:2] for row in rows.published("describe unsent")] == [("id", "INTEGER"), ("at_time", "TIMESTAMP")]


def test_a_personal_column_reaches_no_output(rows):
    assert rows.published("from people") == [("GB", 40, Decimal(1))]
    for file in [*rows.home.glob("audit/*.json"), rows.root / "logs/dbt.log"]:
        assert "04-2020-15" not in file.read_text()
