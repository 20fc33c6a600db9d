"""`weir add`, from awkward files to published tables. One build serves them all."""

import json
import shutil
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest
from click.testing import CliRunner
from google.protobuf import descriptor_pb2, duration_pb2

from harness import Project
from weir.cli import main

pytestmark = pytest.mark.xdist_group("test_add")

HEADERS = [
    *("order", "select", "raw", "Amount ($)", "Amount (€)", "amount", 'it\'s "x"', "{{ 1+1 }}", "{% raw %}{#"),
    *("名前", "住所", "नाम", "2019", "no", "a: b # c", "two\nlines", "select", "_delivery_id", "", "original"),
]
NAMES = [
    *("order", "select", "raw", "amount_2", "amount_3", "amount", "it_s_x", "column_1_1", "pct_raw_pct_number"),
    *("名前", "住所", "नम", "column_2019", "no", "a_b_number_c", "two_lines", "select_column_17", "delivery_id"),
    *("column_19", "original"),
]


def quoted(row):
    return ",".join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n"


FEEDS = {
    "order": {"{{ x }} 100%.csv": quoted(HEADERS) + quoted(f"v{number}" for number in range(len(HEADERS)))},
    "kinds": {
        "kinds.csv": "zip,long_id,exact,paid,day,at,clock,nothing,late,mixed\n"
        "00501,12345678901234567890,1234567890123456.78,yes,31/01/2024,2024-01-05T23:30:00-05:00,9:30,,1,$5\n"
        "10001,12345678901234567891,-0.01,No,01/02/2024,2024-01-05 10:00,17:05,,2,€5\n"
        + "10001,1,0.10,yes,01/02/2024,2024-01-05,17:05,,NA,$5\n" * 30
        + "10001,1,0.10,yes,01/02/2024,2024-01-05,17:05,,2.75,$5\n"
    },
    "drift": {
        "Sales_20240105_0930.csv": "Sale ID,Email,Price\n1,ada@example.com,1.5\n2,bo@example.com,2\n",
        "2024/Sales 2024-01-06.csv": "price;sale_id;Note;Email\n3.25;3;hello;cy@example.com\n",
        "extra.csv": "Sale ID,Email,Price\n4,di@example.com,4\n",
        "copy of extra.csv": "Sale ID,Email,Price\n4,di@example.com,4\n",
        "notes.md": "Not data.",
        ".DS_Store": "Not data.",
    },
    "spoiled": {"a.csv": "n,weight\n" + "".join(f"{n},{n}.5\n" for n in range(40)) + "40,heavy\n"},
    "sparse": {"a.jsonl": '{"id": 1, "geo": {"lat": 1.234}}\n{"id": 2, "tag": "x", "geo": {"lat": 5.678}}\n'},
    "empty": {"a.csv": "a,b\n"},
}
WITH_OPTIONS = {
    "totalled": ({"a.csv": "Item;Note;Amount\nnail;x;1.200,50\nsaw;;0,25\nTotal;;1.200,75\n"}, "--doubtful-lines skip"),
    "keyed": (
        {
            "k_01-02-2024.txt": "Shop\tDay\tSold\ncafé\t1/2/24\t1,000\ncafé\t1/2/24\t2,000\nbar\t1/2/24\t?\n".encode(
                "cp1252"
            )
        },
        "--key Shop,day --date-order mdy --decimal . --encoding cp1252 --null ? --separator \\t",
    ),
}


def weir(project, *arguments, expect=0):
    """In this process, which spares each call the imports."""
    variables = {"DBT_PROJECT_DIR": str(project.root), "DBT_PROFILES_DIR": str(project.root), "WEIR_HOME": None}
    result = CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result.output


def new_project(root):
    project = Project(root / "shop")
    weir(project, "init", project.root)
    return project


def add(project, feed, files, options="", expect=0):
    exports = Project(project.root.parent / "exports" / feed)
    shutil.rmtree(exports.root, ignore_errors=True)
    for name, content in files.items():
        exports.write(name, content.encode() if isinstance(content, str) else content)
    return weir(project, "add", feed, exports.root, *options.split(), expect=expect)


def add_binary_feeds(project, folder):
    book = openpyxl.Workbook()
    for row in (["Stored", "Typed"], [1.234, "1,5"], [2.345, "1.234,5"]):
        book.active.append(row)
    book.create_sheet("Other").append(["x", "y"])
    book.save(folder / "book.xlsx")
    assert "`--sheet`" in weir(project, "add", "book", folder / "book.xlsx", expect=1)
    weir(project, "add", "book", folder / "book.xlsx", "--sheet", "Sheet")

    descriptors = descriptor_pb2.FileDescriptorSet()
    duration_pb2.DESCRIPTOR.CopyToProto(descriptors.file.add())
    (folder / "set").write_bytes(descriptors.SerializeToString())
    message = duration_pb2.Duration(seconds=7, nanos=5).SerializeToString()
    options = f"--format protobuf --descriptor {folder / 'set'} --message google.protobuf.Duration"
    add(project, "waits", {"waits": bytes([len(message)]) + message}, options)
    (folder / "set").unlink()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("add"))
    project.said = {feed: add(project, feed, files) for feed, files in FEEDS.items()}
    project.said |= {feed: add(project, feed, *arguments) for feed, arguments in WITH_OPTIONS.items()}
    add_binary_feeds(project, project.root.parent)
    # Next week's files: larger, finer, negative, emptier, and without a field that was sometimes absent.
    project.deliver("drift/Sales_20240112_1745.csv", "Sale ID,Email,Price\n5000000000,,-98765.43\n")
    project.deliver("sparse/b.jsonl", '{"id": 3, "geo": {"lat": 100}}\n')
    project.build()
    return project


def contract(project, feed):
    return (project.root / f"models/staging/{feed}/{feed}.yml").read_text()


def test_nothing_is_quarantined_or_held(shop):
    assert shop.rows("select * from audit.quarantine") == []
    others = "select path, status from audit.deliveries where status <> 'accepted'"
    assert shop.rows(others) == [("drift/extra.csv", "duplicate")]
    fates = "rows_accepted + rows_replaced + rows_skipped"
    whole = f"select count(distinct feed) from audit.deliveries where rows_received = {fates}"
    assert shop.rows(whole) == [(len(shop.said) + 2,)]


def test_any_header_becomes_a_plain_name_and_keeps_its_values(shop):
    assert [name for name, *_ in shop.published('describe "order"')] == NAMES
    assert shop.published('from "order"') == [tuple(f"v{number}" for number in range(len(HEADERS)))]


def test_types_lose_nothing(shop):
    first, second = shop.published("from kinds where long_id <> '1' order by long_id")
    assert first[:4] == ("00501", "12345678901234567890", Decimal("1234567890123456.78"), True)
    assert first[4:] == (date(2024, 1, 31), datetime(2024, 1, 6, 4, 30), time(9, 30), None, 1, "$5")
    assert second[1:5] == ("12345678901234567891", Decimal("-0.01"), False, date(2024, 2, 1))
    assert shop.published("select sum(late), count(late) from kinds") == [(Decimal("5.75"), 3)]


def test_files_that_differ_load_under_one_contract(shop):
    assert shop.published("select sale_id, price, note from drift order by 1") == [
        *((1, 1.5, None), (2, 2, None), (3, 3.25, "hello"), (4, 4, None)),
        (5_000_000_000, Decimal("-98765.43"), None),
    ]
    dates = shop.rows("select batch_date from audit.deliveries where feed = 'drift' order by 1")
    assert dates == [(date(2024, 1, 5),), (date(2024, 1, 6),), (date(2024, 1, 12),), (None,), (None,)]
    assert "notes.md" in shop.said["drift"] and "same bytes" in shop.said["drift"]


def test_what_the_data_only_happened_to_satisfy_warns(shop):
    warnings = shop.rows("select column_name, rule from audit.warnings order by 1")
    assert warnings == [("email", "presence"), ("price", "range")]


def test_a_key_is_suggested_and_a_personal_column_is_marked(shop):
    text = contract(shop, "drift")
    assert "# key: [sale_id]" in text and text.count("  personal: true") == 1
    assert "example.com" not in text + shop.said["drift"]


def test_a_column_with_a_few_bad_values_stays_text_and_says_so(shop):
    assert shop.published("select count(weight), max(weight) from spoiled") == [(41, "heavy")]
    assert "All but 1 fit decimal(18, 2)" in contract(shop, "spoiled")


def test_a_row_of_totals_becomes_a_check(shop):
    assert shop.published("select count(*), sum(amount) from totalled") == [(2, Decimal("1200.75"))]


def test_options_become_settings(shop):
    assert shop.published("from keyed order by 1") == [
        ("bar", date(2024, 1, 2), None),
        ("café", date(2024, 1, 2), 2000),
    ]
    assert shop.rows("select batch_date from audit.deliveries where feed = 'keyed'") == [(date(2024, 1, 2),)]
    assert "will replace: 1." in shop.said["keyed"]


def test_formats_that_store_numbers(shop):
    assert shop.published("select sum(geo_lat), count(tag) from sparse") == [(Decimal("106.912"), 1)]
    assert shop.published("select sum(stored), sum(typed) from book") == [(Decimal("3.579"), 1236)]
    assert shop.published("from waits") == [(7, 5)]
    assert shop.published("select a, b from empty") == []


@pytest.mark.parametrize(
    ("feed", "files", "options", "advice"),
    [
        ("f", {"a.csv": "day\n01/02/2024\n"}, "", "--date-order dmy or --date-order mdy"),
        ("f", {"a_01-02-2024.csv": "x\ny\n"}, "", "--date-order dmy or --date-order mdy"),
        ("f", {"a.csv": "x;n\ny;1,234\n"}, "", "--decimal . or --decimal ,"),
        ("f", {"a.json": '[{"n": "1,234"}]'}, "", "--decimal . or --decimal ,"),
        ("f", {"a.csv": "x\ncafé au lait\n".encode("cp1252")}, "", "--encoding cp1252"),
        ("f", {"a.json": json.dumps({"rows": [{"a": 1}]})}, "", "--records rows"),
        ("f", {"a.csv": "x\n1\n"}, "--encoding klingon", "--encoding is 'klingon'"),
        ("f", {"a.csv": "x\n1\n"}, "--key y", "Use one of: x"),
        ("f", {"a.csv": "x\n1\n"}, "--message m", "go together"),
        ("f", {"a.csv": "x\n1\n", "b.csv": ""}, "", "b.csv: The file is empty"),
        ("f", {"a.csv": "id,x,y\n", "b.csv": "id,p,q\n"}, "", "different tables"),
        ("f", {"a.csv": "1,Ada,2.5\n2,Bo,3.5\n"}, "", "looks like a record"),
        ("f", {"a.json": "[]"}, "", "no columns"),
        ("f", {"a.dat": "x\n1\n"}, "", "--format"),
        ("f", {"a.xls": "x"}, "", "Save it as .xlsx"),
        ("My-Feed", {"a.csv": "x\n1\n"}, "", "cannot name a table"),
        ("first", {"b.csv": "x\n1\n"}, "", "already defines"),
        ("stg_first", {"a.csv": "x\n1\n"}, "", "already defines stg_first"),
        ("waiting", {"a.csv": "x\n2\n"}, "", "a.csv already exists"),
    ],
)
def test_it_asks_or_refuses_and_writes_nothing(tmp_path, feed, files, options, advice):
    project = new_project(tmp_path)
    project.write("models/stg_first.sql", "select 1")
    project.deliver("waiting/a.csv", "x\n1\n")
    before = sorted(project.root.rglob("*"))
    assert advice in add(project, feed, files, options, expect=1)
    assert sorted(project.root.rglob("*")) == before


def test_a_failure_while_writing_leaves_nothing_behind(tmp_path):
    project = new_project(tmp_path)
    project.write("models/published", "A file where a folder is needed.")
    before = sorted(project.root.rglob("*"))
    add(project, "f", {"a.csv": "x\n1\n"}, expect=1)
    assert sorted(project.root.rglob("*")) == before


def test_files_already_in_the_inbox_are_read_too(tmp_path):
    project = new_project(tmp_path)
    project.deliver("f/a.csv", "x\n1.5\n")
    assert "decimal" in add(project, "f", {"b.csv": "x\n1\n"})
    project.deliver("g/a.csv", "x\n1\n")
    assert "1 row in 1 file" in weir(project, "add", "g", project.home / "inbox/g")
