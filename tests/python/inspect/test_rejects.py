"""Rejected rows go out whole and harmless, and come back corrected with nothing added."""

import csv
import io
import shutil

import openpyxl
import pytest

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("rejects")

LENIENT = [rule("weir.max_reject_ratio", ratio=1)]
NOTES = [
    "=1+1",
    "+44 20",
    "-2+3",
    "@SUM(A1)",
    "'tis",
    "1E5",
    "#REF!",
    'a "b",\r\nc\\n',
    "bell\x07 _x000A_",
    "Zoë",
    "TRUE",
]
COLUMNS = {
    "code": ("varchar", {"meta": {"aliases": ["sku"]}}),
    "note": ("varchar", {"meta": {"personal": True}}),
    "amount": "decimal(8, 2)",
    "day": "date",
    "n": "integer",
}
GOOD = ["1", "fine", "1", "2024-01-01", "1"]
BAD = [[f"00{number}", note, "-1.50", "2024-02-03", "x"] for number, note in enumerate(NOTES)]
MALFORMED = "=cmd,too,many,fields,in,it"


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def read_csv(file, encoding="utf-8-sig", **dialect):
    with file.open(newline="", encoding=encoding) as stream:
        return list(csv.reader(stream, **dialect))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("rejects"))
    project.add_feed("orders", COLUMNS, LENIENT, files=["{date}*.csv", "{date}*.xlsx"], ignored_columns=["memo"])
    project.deliver("orders/2024-01-01.csv", (as_csv([COLUMNS, GOOD, *BAD]) + MALFORMED + "\n").encode())
    project.deliver("orders/2024-01-02.csv", "n,SKU,note,amount,day,memo\ny,0099,late,2,2024-01-02,keep me\n")
    files = ["{date}*.csv", "{date}.jsonl"]
    dialect = {"separator": ";", "encoding": "cp1252", "decimal": ",", "escape": "backslash"}
    project.add_feed("prices", {"name": "varchar", "price": "double", "n": "integer"}, LENIENT, files=files, **dialect)
    project.deliver("prices/2024-01-01.jsonl", '{"name": "Zoë\\\\n", "price": 1.125, "n": "x"}\n'.encode("cp1252"))
    project.build()
    return project


def export(project, name, *options, feed="orders"):
    output = project.weir("rejects", feed, "-o", name, *options).output
    assert (project.root / name).stat().st_mode & 0o777 == 0o600 and "Zoë" not in output
    return project.root / name


def test_a_workbook_has_each_row_whole_and_every_cell_as_text(project):
    sheet = openpyxl.load_workbook(export(project, "all.xlsx")).active
    header, *rows = [[cell.value or "" for cell in row] for row in sheet.iter_rows()]
    assert header == ["n", "SKU", "note", "amount", "day", "memo", "weir_file", "weir_record", "weir_reasons", ""]
    assert rows[0][:8] == ["x", "000", "=1+1", "-1.50", "2024-02-03", "", "orders/2024-01-01.csv", "2"]
    assert rows[0][8].startswith("n: ") and "whole number" in rows[0][8]
    assert rows[-2][:6] == [""] * 6 and rows[-2][-1] == MALFORMED and "badly formed" in rows[-2][8]
    assert rows[-1][:6] == ["y", "0099", "late", "2", "2024-01-02", "keep me"] and len(rows) == len(BAD) + 2
    assert {(c.data_type, c.number_format) for row in sheet.iter_rows() for c in row if c.value} == {("s", "@")}


def test_a_csv_has_no_cell_that_a_spreadsheet_would_run_or_change(project):
    header, *rows = read_csv(export(project, "one.csv", "--file", "2024-01-01.csv"))
    assert header[:5] == list(COLUMNS)
    assert [[cell.removeprefix("\t") for cell in row[:5]] for row in rows[:-1]] == BAD
    assert [row[1] for row in rows[:-1] if not row[1].startswith("\t")] == ['a "b",\r\nc\\n', "Zoë"]
    assert all(row[column].startswith("\t") for row in rows[:-1] for column in (0, 2, 3))
    assert rows[-1][-1] == "\t" + MALFORMED
    for options in (["--date", "2024-01-02"], ["--since", "2024-01-02"]):
        assert [row[1] for row in read_csv(export(project, "day.csv", *options))] == ["SKU", "\t0099"]


def test_mistakes_are_named_and_nothing_is_written(project):
    for arguments, words in (
        (["order", "-o", "no.csv"], "Did you mean 'orders'"),
        (["orders", "-o", "no.csv", "--file", "2024-01-09.csv"], "has no file 2024-01-09.csv"),
        (["orders", "-o", "no.txt"], ".xlsx or .csv"),
        (["orders", "-o", "data/inbox/orders/no.csv"], "must not be written under"),
    ):
        assert words in project.weir("rejects", *arguments, expect=1).output
    assert "nothing was written" in project.weir("rejects", "orders", "-o", "no.csv", "--since", "2025-01-01").output
    assert not list(project.root.rglob("no.*"))


def test_a_corrected_export_lands_and_passes(project, tmp_path):
    copy = Project(shutil.copytree(project.root, tmp_path / "copy", symlinks=True))
    text = export(copy, "fix.csv", "--date", "2024-01-01").read_bytes()
    copy.deliver("orders/2024-01-01_csv.csv", text.replace(b'"x"', b'"7"'))
    book = openpyxl.load_workbook(export(copy, "fix.xlsx", "--date", "2024-01-01"))
    for cell in book.active["E"][1:]:
        cell.value = 8
    for cell, value in zip(book.active[len(BAD) + 2], ["042", "mended", "3", "2024-03-04", "9"], strict=False):
        cell.value = value
    book.active.cell(len(BAD) + 2, 9).value = None
    book.save(stream := io.BytesIO())
    copy.deliver("orders/2024-01-01_book.xlsx", stream.getvalue())
    text = export(copy, "prices.csv", feed="prices").read_bytes()
    copy.deliver("prices/2024-01-01_fixed.csv", text.replace(b'"x"', b'"7"'))
    copy.build()

    for n in (7, 8):
        staged = f"select code, note, cast(amount as text), cast(day as text) from stg_orders where n = {n}"
        assert sorted(copy.rows(staged)) == sorted(tuple(row[:4]) for row in BAD)
    assert copy.rows("select code, note from stg_orders where n = 9") == [("042", "mended")]
    assert copy.rows("select name, price, n from stg_prices") == [("Zoë\\n", 1.125, 7)]
    # The record that was left malformed is rejected again, and is no empty row.
    again = "select path, rule from audit.quarantine where contains(path, '01_')"
    assert copy.rows(again) == [("orders/2024-01-01_csv.csv", "malformed")]
    assert read_csv(export(copy, "again.csv"))[0].count("weir_reasons") == 1


def test_a_correction_is_held_once_its_original_passes(tmp_path):
    project = Project.empty(tmp_path)

    def allow(most):
        project.add_feed("doses", {"n": ("integer", rule("weir.in_range", max=most))}, LENIENT, files="{date}*.csv")

    allow(39)
    project.deliver("doses/2024-01-01.csv", "n\n7\n40\n")
    project.deliver("doses/2024-01-01_fix.csv", "n,weir_file,weir_record\n39,\tdoses/2024-01-01.csv,2\n")
    project.build()
    allow(99)
    assert "it corrects record 2 of doses/2024-01-01.csv" in project.build(expect=1).output
    assert project.published("from doses order by n") == [(7,), (39,)]
