"""Excel workbooks."""

import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from test_readers import load, refusal

from weir.contracts.propose.proposal import propose
from weir.errors import WeirError

COLUMNS = ("id", "amount")


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "f.xlsx")
    return folder / "f.xlsx"


def rewrite(path, old, new):
    """Put in a workbook what Excel writes and openpyxl does not."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))


def test_the_table_is_found_between_titles_and_a_trailer(tmp_path):
    rows = [["Sales"], [], [None, "ID", "Amount"], [None, 1, 2.5], [], [None, 2, None, "note"], ["END", 2]]
    table = load(workbook(tmp_path, sales=rows), columns=COLUMNS, trailer="END")
    assert table.header == ["", "ID", "Amount", ""]
    assert table.rows == [["", "1", "2.5", ""], ["", "2", "", "note"]]
    assert table.trailer == ["2"]


def test_cells_keep_their_digits_without_noise(tmp_path):
    row = [0.125, 12345678901234.56, date(2024, 1, 5), datetime(2024, 1, 5), time(9, 30), "#N/A"]
    path = workbook(tmp_path, sales=[["id", *"bcdef"], row])
    rewrite(path, b"<v>0.125</v>", b"<v>0.30000000000000004</v>")
    assert load(path).rows == [["0.3", "12345678901234.56", "2024-01-05", "2024-01-05T00:00:00", "09:30:00", "#N/A"]]


def test_a_formula_gives_its_saved_result_or_else_its_text(tmp_path):
    path = workbook(tmp_path, sales=[COLUMNS, [1, 5], [2, "=1+1"], [3, "=2+2"]])
    rewrite(path, b"<f>1+1</f>", b"<f>1+1</f><v>2</v>")
    assert load(path).rows == [["1", "5"], ["2", "2"], ["3", "=2+2"]]


def test_a_wrong_stated_size_cuts_no_rows_off(tmp_path):
    path = workbook(tmp_path, sales=[COLUMNS, [1, 2], [3, 4]])
    rewrite(path, b'ref="A1:B3"', b'ref="A1:A1"')
    assert load(path).rows == [["1", "2"], ["3", "4"]]


def test_the_only_sheet_with_the_header_is_taken(tmp_path):
    path = workbook(tmp_path, notes=[["amount", "in euros"]], sales=[COLUMNS, [1, 2]])
    assert load(path, columns=COLUMNS).rows == [["1", "2"]]


def test_rival_sheets_need_the_setting(tmp_path):
    path = workbook(tmp_path, may=[COLUMNS, [1, 2]], june=[COLUMNS, [3, 4]])
    assert "`sheet:` to one of may, june" in refusal(path, columns=COLUMNS)
    assert "no sheet 'july'" in refusal(path, sheet="july")
    assert load(path, sheet="june").rows == [["3", "4"]]


def test_a_code_keeps_the_zeros_that_its_format_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["code"])
    for row, (value, shown) in enumerate([(7, "000"), (1234, "000"), (21340001, "00000\\-0000"), (7, "0.00")], 2):
        book.active.cell(row, 1, value).number_format = shown
    book.save(tmp_path / "f.xlsx")
    assert load(tmp_path / "f.xlsx").rows == [["007"], ["1234"], ["02134-0001"], ["7"]]


def test_a_sheet_that_continues_the_table_is_never_passed_over_unsaid(tmp_path):
    path = workbook(tmp_path, **{"Data": [COLUMNS, [1, 2]], "Data (2)": [COLUMNS, [3, 4]], "More": [COLUMNS, [5, 6]]})
    assert "'!Data (2)'" in refusal(path, sheet="Data", columns=COLUMNS)
    assert "'!More'" in refusal(path, sheet=["Data", "!Data (2)"], columns=COLUMNS)
    assert "'!More'" in refusal(path, sheet="Data*", columns=COLUMNS)
    assert load(path, sheet=["Data", "!*"], columns=COLUMNS).rows == [["1", "2"]]
    assert [row[0] for row in load(path, sheet=["Data*", "!More"], columns=COLUMNS).rows] == ["1", "3"]


def test_add_leaves_out_the_sheets_that_were_not_chosen_and_asks_about_a_sequel(tmp_path):
    sheets = {"Page 1": [COLUMNS, [1, 2]], "Old": [COLUMNS, [3, 4]], "Notes": [["id"]]}
    proposal = propose({"f.xlsx": workbook(tmp_path, **sheets)}, {"sheet": ["Page 1"]})
    assert (proposal.settings["sheet"], len(proposal.columns)) == (["Page 1", "!Old"], 2)
    with pytest.raises(WeirError, match="'Page 2' seems to continue"):
        propose({"f.xlsx": workbook(tmp_path, **sheets, **{"Page 2": [COLUMNS, [5, 6]]})}, {"sheet": ["Page 1"]})
