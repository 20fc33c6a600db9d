"""Each kind of workbook, merged cells, several sheets, and what programs other than Excel write."""

from datetime import date

import pytest
import xlsxwriter
from test_readers import load, refusal, save
from test_readers_excel import rewrite

from weir.ingest.readers import limits
from workbooks import KINDS, book

COLUMNS = ("no", "fee", "sheet")
every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_a_table_below_a_title_and_beside_a_margin(tmp_path, kind):
    rows = [[], [None, "Fees"], [None, "no", "day", "fee"], [None, 7, date(2025, 3, 1), 0.1 + 0.2], [None, "007"]]
    table = load(save(tmp_path, f"f.{kind}", book(kind, empty=[], fees=rows)))
    assert (table.header, table.rows) == (
        ["", "no", "day", "fee"],
        [["", "7", "2025-03-01", "0.3"], ["", "007", "", ""]],
    )


@every_kind
def test_the_content_tells_the_kind_and_damage_is_refused(tmp_path, kind):
    content = book(kind, fees=[["no"], [1]])
    assert load(save(tmp_path, "f.xls", content)).rows == [["1"]]
    assert "cut short" in refusal(save(tmp_path, "f.xls", content[: len(content) // 2]))


@every_kind
def test_merged_text_repeats_and_a_merged_number_only_if_declared(tmp_path, kind):
    rows = [[], [None, "zone", "item", "fee"], [None, "East", "a", 9], [None, None, "b"], [], [None, None, "c", 1]]
    path = save(tmp_path, f"f.{kind}", book(kind, [(2, 1, 4, 1), (2, 3, 3, 3)], fees=rows))
    assert [row[1:] for row in load(path).rows] == [["East", "a", "9"], ["East", "b", ""], ["", "c", "1"]]
    filled = load(path, fill_down=["zone", "fee"]).rows
    assert [row[1:] for row in filled] == [["East", "a", "9"], ["East", "b", "9"], ["", "c", "1"]]


@every_kind
def test_a_group_heads_the_columns_that_it_is_merged_over(tmp_path, kind):
    rows = [[None, "May", None, "June"], ["Shop", "In", "Out", "In", "Out", "Note"], ["Ely", 1, 2, 3, 4, "x"]]
    table = load(save(tmp_path, f"f.{kind}", book(kind, [(0, 1, 0, 2), (0, 3, 0, 4)], s=rows)), header_rows=2)
    assert (table.header, len(table.rows)) == (["Shop", "May In", "May Out", "June In", "June Out", "Note"], 1)


def test_a_sheet_with_no_header(tmp_path):
    path = save(tmp_path, "f.xlsx", book("xlsx", s=[[None, 1, 2], [None, 3, 4]]))
    assert [(one["no"], one["fee"]) for one in load(path, header=["no", "fee"]).records] == [("1", "2"), ("3", "4")]
    assert "have 2 fields" in refusal(path, header=["no"])


def test_several_sheets_and_none_passed_over_unsaid(tmp_path):
    sheets = {"May": [["no", "fee"], [1, 2]], "June": [["Fees"], ["no", "fee"], [3, 4]], "July": [], "Notes": [["Hi"]]}
    path = save(tmp_path, "f.xlsx", book("xlsx", **sheets))
    for sheet in (["*", "!Notes"], ["June", "May"], ["ju*", "May"]):
        table = load(path, sheet=sheet, columns=COLUMNS)
        assert (table.header, table.rows) == (list(COLUMNS), [["1", "2", "May"], ["3", "4", "June"]])
    assert "'!Notes'" in refusal(path, sheet="*", columns=COLUMNS)
    assert "no sheet 'April'" in refusal(path, sheet=["April", "May"], columns=COLUMNS)
    assert "trailer" in refusal(path, sheet=["May", "June"], trailer="END")


def test_repeated_cells_count_towards_the_unpacking_limit(tmp_path):
    path = save(tmp_path, "f.ods", book("ods", s=[["no"], [1]]))
    rewrite(path, b'repeated="1024"/>', b'repeated="1024" office:value-type="float" office:value="1"/>')
    assert "unpacks to more than the limit" in refusal(path)


def test_the_empty_cells_of_an_xls_count_too(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    content = book("xls", s=[["no"], *[[]] * 999, [None] * 99 + [1]])
    assert "unpacks to more than the limit" in refusal(save(tmp_path, "f.xls", content))


def test_a_stored_zero_is_no_result_until_the_workbook_is_calculated(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "f.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["fee", 0, "=2*3"])
        sheet.write_formula(3, 0, "=2*4", value=8)
        sheet.write_formula(4, 0, "=TODAY()", workbook.add_format({"num_format": 14}))
    assert load(path).rows == [["0"], ["=2*3"], ["8"], ["=TODAY()"]]
    rewrite(path, b' fullCalcOnLoad="1"', b"")
    assert load(path).rows[:3] == [["0"], ["0"], ["8"]]


def test_an_escaped_carriage_return(tmp_path):
    path = save(tmp_path, "f.xlsx", book("xlsx", s=[["a_x0020_b"], ["one\r\ntwo"]]))
    assert load(path).records == [{"a_x0020_b": "one\r\ntwo"}]


@pytest.mark.parametrize("number", [27, 31, 57, 58])
def test_east_asian_date_formats(tmp_path, number):
    path = save(tmp_path, "f.xlsx", book("xlsx", s=[["day"], [date(2025, 3, 1)]]))
    rewrite(path, b'<xf numFmtId="164"', b'<xf numFmtId="%d"' % number)
    assert load(path).rows == [["2025-03-01"]]


def test_strict_open_xml(tmp_path):
    path = save(tmp_path, "f.xlsx", book("xlsx", s=[["town", "day"], ["Ely", date(2025, 3, 1)]]))
    for part in (b"spreadsheetml", b"officeDocument"):
        rewrite(path, b"schemas.openxmlformats.org/%s/2006" % part, b"purl.oclc.org/ooxml/" + part)
    rewrite(path, b"<workbook ", b'<workbook conformance="strict" ')
    rewrite(path, b"><v>45717</v>", b' t="d"><v>2025-03-01</v>')
    assert load(path).records == [{"town": "Ely", "day": "2025-03-01"}]
