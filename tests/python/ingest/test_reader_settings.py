"""An edit to how files are read never changes accepted rows, or leaves them stale, without a person's say."""

import gzip
import io
import shutil
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import Project, rule
from weir.contracts import Contract
from weir.contracts.loading import checked_contract
from weir.ingest.landing.settings import Readers

CITY = {"city": "varchar"}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def cities(project, feed):
    return [city for (city,) in project.published(f"from {feed} order by all")]


def test_accepted_files_are_read_again_only_when_a_person_says_so(tmp_path):
    project, book = Project.empty(tmp_path), workbook(old=[["city"], ["Bern"]], new=[["city"], ["Basel"]])

    def contracts(sheet, **mixed):
        project.add_feed("mixed", CITY, sheet=sheet, **mixed)
        for feed in ("again", "gone"):
            project.add_feed(feed, CITY, files="{date}.xlsx", sheet=sheet)

    contracts("old")
    project.deliver("mixed/2024-01-01.csv", "city\nZürich\n")
    landed = [project.deliver(f"{feed}/2024-01-01.xlsx", book) for feed in ("again", "gone")]
    project.build()
    project.deliver("mixed/2024-01-02.csv", "city\nGenève\n".encode("cp1252"))
    project.deliver("again/2024-01-01.xlsx.gz", gzip.compress(book))
    project.deliver("again/2024-01-02.xlsx", workbook(old=[["city"], ["Chur"]], new=[["city"], ["Sion"]]))
    for file in landed:
        file.unlink()
    assert "for_files: [{files: PATTERN, encoding: ...}]" in project.build(expect=1).output

    contracts("new", encoding="cp1252")
    output = project.build(expect=1).output
    assert (
        "of mixed were read with another encoding than models/mixed.yml now gives them: mixed/2024-01-01.csv." in output
    )
    assert "1 accepted file(s) of gone were read with another sheet" in output
    assert project.rows("select city from stg_mixed order by all") == [("Genève",), ("Zürich",)]

    assert "reads 2 file(s)" in project.weir("reread", "again").output
    assert "no longer has the content of gone/2024-01-01.xlsx" in project.weir("reread", "gone", expect=1).output
    project.weir("reread", "gone", "--keep")
    limited = [{"files": "*-01.csv", "encoding": "utf-8"}, {"files": "*-01.*", "encoding": "utf-16"}]
    contracts("new", encoding="cp1252", for_files=limited)
    assert "again: 1 read again from their files" in project.build().output
    assert [cities(project, feed) for feed in ("mixed", "again", "gone")] == [
        ["Genève", "Zürich"],
        ["Basel", "Sion"],
        ["Bern"],
    ]


def test_a_held_file_is_read_again_unasked(tmp_path):
    project = Project.empty(tmp_path)
    columns = {"city": ("varchar", rule("accepted_values", values=["Basel"]))}
    project.deliver("a/2024-01-01.xlsx", workbook(old=[["city"], ["Bern"]], new=[["city"], ["Basel"]]))
    project.add_feed("a", columns, files="{date}.xlsx", sheet="old")
    assert "is held" in project.build(expect=1).output
    project.add_feed("a", columns, files="{date}.xlsx", sheet="new")
    project.build()
    assert cities(project, "a") == ["Basel"]


def test_a_stored_number_keeps_its_value_whatever_the_decimal_mark(tmp_path):
    project = Project.empty(tmp_path)
    columns = {"id": "varchar", "n": "decimal(9, 3)", "x": ("double", {"meta": {"nulls": ["-"]}}), "label": "varchar"}
    rows = {"stored": 1.234, "short": -12.5, "point": "1.234", "comma": "1,500", "long": 0.12345}
    records = [{"id": id, "n": value, "x": value, "label": value} for id, value in rows.items()]
    pq.write_table(pa.Table.from_pylist(records[:2]), stream := io.BytesIO())
    project.deliver("a/1.parquet", stream.getvalue())
    project.deliver("a/2.json", (str(records).replace("'", '"') + "\n"))
    project.deliver("a/3.xlsx", workbook(s=[list(columns), *(list(record.values()) for record in records)]))

    def published(**settings):
        settings |= {"files": "*", "extract": "incremental"}
        project.add_feed("a", columns, [rule("weir.max_reject_ratio", ratio=1)], **settings)
        project.build()
        return project.published("select id, n, x, label, count(*) from a group by all order by id")

    comma = ("comma", Decimal("1.5"), 1.5, "1,500", 2)
    stored = [("short", Decimal("-12.5"), -12.5, "-12.5", 3), ("stored", Decimal("1.234"), 1.234, "1.234", 3)]
    assert published() == [("point", Decimal("1.234"), 1.234, "1.234", 2), *stored]
    shutil.rmtree(project.home / "inbox")
    assert published(decimal=",") == [comma, ("point", 1234, 1234, "1.234", 2), *stored]
    assert project.rows("select distinct value, reason from audit.quarantine") == [
        ("0.12345", "has more than 3 decimals")
    ]


@pytest.mark.parametrize(
    ("name", "settings", "differences"),
    [
        ("a.csv", {}, ()),
        ("a.csv.gz", {"sheet": "x", "decimal": ",", "format": "csv", "encoding": "UTF8"}, ()),
        ("a.csv", {"format": "jsonl"}, ("format",)),
        ("a.csv", {"control": {"trailer": "END", "fields": ["records"]}}, ("control.trailer", "control.fields")),
        ("a.parquet", {"encoding": "cp1252"}, ()),
        ("a.parquet", {"decimal": ","}, ("decimal",)),
        ("a.xlsx", {"sheet": "x"}, ("sheet",)),
        ("a.xlsx", {"sheet": "x", "for_files": [{"files": "a.*", "sheet": None}]}, ()),
        ("b.xlsx", {"sheet": "x", "for_files": [{"files": "b.*", "encoding": "cp1252"}]}, ("sheet",)),
    ],
)
def test_only_settings_that_the_format_uses_differ_from_those_of_format_1(tmp_path, name, settings, differences):
    contract = checked_contract("t", "t.yml", {"files": "*", **settings}, [{"name": "n", "data_type": "double"}])
    reader = Readers(Contract.model_validate_json(contract.model_dump_json()), tmp_path).of(f"t/{name}")
    logged = "{'encoding': 'utf-8', 'decimal': '.'}"
    assert reader.differences(name, logged) == differences
    assert reader.differences(name, reader.kept(logged)) == ()
