"""Row and delivery rules. Each case is a feed of one project, which is built twice."""

import csv
import io
import json
from datetime import date
from decimal import Decimal

import pytest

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
HOSTILE_HEADER = 'it\'s {{ 1+1 }} "x"; --'


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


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


def add_delivery_cases(project):
    columns = {"id": "integer", "amount": "decimal(8, 2)"}
    project.add_feed("shapes", columns | {"note": ("varchar", {"meta": {"optional": True}})}, ignored_columns="tag")
    for day, content in {
        "01": "id,amount\n1,1\n",
        "02": "id,amount\n" + "1,2\n" * 10 + "1,2,3\n" * 90,
        "03": "id\n3\n",
        "04": "id,amuont\n4,4\n",
        "05": as_csv([["id", "amount", HOSTILE_HEADER], [5, 5, "kept"]]),
        "06": "id,amount,tag\n6,6,x\n",
        "07": b"id,amount\n7,\xe9\n",
        "08": 'id,amount\n8,"8\n9,9\n',
        "09": "id,amount,ID\n9,9,9\n",
        "10": "id,amount\n",
    }.items():
        project.deliver(f"shapes/2024-03-{day}.csv", content)
    for stray in ("shapes/notes.txt", "shapes/2024-13-45.csv", "nobody/a.csv"):
        project.deliver(stray, "id\n1\n")
    for unfinished in ("2024-03-11.csv.part", "~$2024-03-11.csv", ".2024-03-11.csv"):
        project.deliver(f"shapes/{unfinished}", "id,amount\n11,11\n")

    nulls = ("decimal(8, 2)", rule("weir.max_null_ratio", "warn", ratio=0.25))
    project.add_feed("limits", columns | {"amount": nulls}, [rule("weir.row_count", min=2)])
    project.deliver("limits/2024-03-01.csv", "id,amount\n1,\n2,2\n")
    project.deliver("limits/2024-03-02.csv", "id,amount\n3,3\n")
    project.deliver("limits/2024-03-03.csv", "id,amount\n")

    versioned = columns | {"channel": ("varchar", {"meta": {"added_in": 2}})}
    project.add_feed("versions", versioned, version=2, older_versions=[{"version": 1, "until": date(2024, 3, 1)}])
    project.deliver("versions/2024-02-29.csv", "id,amount,channel\n1,1,app\n")
    project.deliver("versions/2024-03-01.csv", "id,amount\n2,2\n")
    project.deliver("versions/2024-03-02.csv", "id,amount\n3,3\n")

    fields = ["records", "first_key", "last_key", "total"]
    project.add_feed("sidecars", columns, key="id", control={"sidecar": ".ctl", "fields": fields, "total_of": "amount"})
    project.deliver("sidecars/2024-03-01.csv", "id,amount\n" + "".join(f"{n},1\n" for n in range(1, 10_006)))
    project.deliver("sidecars/2024-03-01.ctl", "records: 10000\nfirst_key: 1\nlast_key: 10000\ntotal: 10005\n")
    project.deliver("sidecars/2024-03-02.csv", "id,amount\n1,1.5\n2,2\n")
    project.deliver("sidecars/2024-03-02.csv.ctl", "Records=2\r\nFirst Key=1\r\nLast Key=2\r\nTotal=3.50\r\n")
    project.deliver("sidecars/2024-03-03.csv", "id,amount\n3,3\n")
    project.add_feed("trailers", columns, control={"trailer": "END", "fields": ["total"], "total_of": "amount"})
    project.deliver("trailers/2024-03-01.csv", "id,amount\n1,1\n2,2\nEND,3\n")
    project.deliver("trailers/2024-03-02.csv", "id,amount\n1,1\nEND,1.01\n")
    project.deliver("trailers/2024-03-03.csv", "id,amount\n1,1\n")


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("rows"))
    add_row_cases(project)
    project.build()
    project.build()
    return project


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("files"))
    add_delivery_cases(project)
    project.output = project.build(expect=1).output
    return project


def quarantine(project, feed, table="quarantine"):
    query = f"select record_number, rule, column_name, value from audit.{table} where feed = '{feed}' order by all"
    return project.rows(query)


def counts(project, path):
    terms = "rows_received, rows_accepted, rows_quarantined, rows_replaced, rows_held"
    return project.rows(f"select {terms} from audit.deliveries where path = '{path}'")[0]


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


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("shapes/2024-03-01.csv", "accepted", []),
        ("shapes/2024-03-02.csv", "held", ["quarantine is 0.9,", "at most 0.05"]),
        ("shapes/2024-03-03.csv", "held", ["column amount is missing"]),
        ("shapes/2024-03-04.csv", "held", ['"amuont" is not in the contract', "likely amount renamed"]),
        ("shapes/2024-03-05.csv", "held", [HOSTILE_HEADER]),
        ("shapes/2024-03-06.csv", "accepted", []),
        ("shapes/2024-03-07.csv", "refused", ["encoding"]),
        ("shapes/2024-03-08.csv", "refused", ["quote"]),
        ("shapes/2024-03-09.csv", "held", ["ID (column 3)"]),
        ("shapes/2024-03-10.csv", "accepted", []),
        ("limits/2024-03-01.csv", "accepted", []),
        ("limits/2024-03-02.csv", "held", ["number of rows is 1,", "at least 2"]),
        ("limits/2024-03-03.csv", "held", ["number of rows is 0,"]),
        ("versions/2024-02-29.csv", "accepted", []),
        ("versions/2024-03-01.csv", "accepted", []),
        ("versions/2024-03-02.csv", "held", ["column channel is missing"]),
        ("sidecars/2024-03-01.csv", "held", ["records: its control file (.ctl) says 10000, the file has 10005"]),
        ("sidecars/2024-03-01.csv", "held", ["last_key: its control file (.ctl) says 10000, the file has 10005"]),
        ("sidecars/2024-03-02.csv", "accepted", []),
        ("sidecars/2024-03-03.csv", "held", ["control file (.ctl) is missing"]),
        ("trailers/2024-03-01.csv", "accepted", []),
        ("trailers/2024-03-02.csv", "held", ["says 1.01, the file has 1.00"]),
        ("trailers/2024-03-03.csv", "held", ["trailer is missing"]),
    ],
)
def test_a_delivery_gets_its_status_and_the_build_says_why(files, path, status, words):
    [(found, reason)] = files.rows(f"select status, reason from audit.deliveries where path = '{path}'")
    assert found == status
    assert all(word in reason for word in words), reason
    [record] = files.home.glob("audit/*.json")
    blockers = json.loads(record.read_text())["blockers"]
    assert any(f"{path} is {status}" in blocker for blocker in blockers) == bool(words)


def test_a_held_file_is_accounted_for_and_none_of_it_is_staged(files):
    assert counts(files, "shapes/2024-03-02.csv") == (100, 0, 90, 0, 10)
    assert files.rows("select id, note from stg_shapes order by id") == [(1, None), (6, None)]
    assert not (files.home / "published").exists()


def test_an_undeclared_column_is_still_in_raw(files):
    column = HOSTILE_HEADER.replace('"', '""')
    assert files.rows(f"select \"{column}\" from raw.shapes where id = '5'") == [("kept",)]


def test_a_null_ratio_warns(files):
    assert "in limits/2024-03-01.csv, the share of rows with no amount is 0.5," in files.output
    assert files.rows("select status from audit.checks where check_name like '%max_null_ratio%'") == [("warn",)]


def test_strays_are_reported_and_unfinished_files_are_left(files):
    assert "matches: nobody/a.csv, shapes/2024-13-45.csv, shapes/notes.txt." in files.output
    assert "Left for later" in files.output
    assert files.rows("select count(*) from raw.shapes where id = '11'") == [(0,)]
