"""What `weir add` asks about a layout, and what it finds by itself, before any row is landed."""

import re
import shlex

import pytest

from weir.contracts.propose import layout
from weir.errors import WeirError
from weir.ingest import readers
from workbooks import book


def settle(folder, content, **given):
    file = folder / ("f.csv" if isinstance(content, str) else "f.xlsx")
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    settings, notes = dict(given), []
    reading = layout.settle({file.name: file}, readers.Settings(**given), settings, notes)
    rows = [
        [cell.as_py() for cell in row]
        for batch in readers.read(file, reading)
        for row in zip(*batch.columns, strict=True)
    ]
    return settings, notes, rows


def question(folder, content, **given):
    with pytest.raises(WeirError) as caught:
        settle(folder, content, **given)
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "town\nEly\nSt Ives\n",
        "Full name\nAl Day\nBo Ray\n",
        "seen at\n2025-03-01 10:00\n2025-03-01 11:00\n",
        "link\nhttp://a.example/x\nhttp://b.example/y\n",
        "fee\n1,5\n2,5\n",
        "who,town\nAl,Ely\nBo,Rye\n",
        "who,town\nAl,Ely\nwho,town\nBo,Rye\n",
        "town,2024,2025\nEly,1,2\nRye,3,4\n",
        "town,1,2,3\nEly,5,2,9\nRye,3,4,1\n",
        "town,2025-01,2025-02\nEly,1,2\n",
        "town,Q1,Q2\nEly,1,2\n",
        "line1,line2\nFlat 2,Ely\n",
        ",a,b\n0,1,2\n1,3,4\n",
        "Fees,,\n,a,b\n0,1,2\n",
        "at,heat,use\n,degC,kWh\n10:00,1,2\n",
        "share %,rate %,#\n5%,6%,#1\n",
        "no | town | fee\n1  | Ely  |   2\n",
        "no,  town,  fee\n1,   Ely,     2\n",
        "no,path\n1,C:\\Users\\new\n2,\\N\n",
        "no,tags\n1,a|b\n2,c|d\n",
        "a,,b\n1,,2\n",
        "county,town\nKent,Deal\nAvon,Bath\n,Ely\n,Rye\n,Wem\n",
        "no,town\n",
        "date,town,fee\n2025-03-01,Ely,2.50\n2025-03-02,Rye,3\n",
    ],
)
def test_a_clean_file_gets_no_question_and_no_setting(tmp_path, text):
    assert settle(tmp_path, text)[:2] == ({}, [])


@pytest.mark.parametrize(
    "text",
    [
        "7,2025-03-01,Ely\n8,2025-03-02,Rye\n",
        '"01 Mar 2025";"-2,50";"";"BAKER"\n"12 Mar 2025";"1.900,00";"";"WAGES"\n',
        "K-100\tEly\nK-7\tRye\n",
        "Al,al@example.com\nBo,bo@example.com\n",
        "Al,open\nBo,shut\nCy,open\n",
        "Al,5,6\nBo,7,8\n",
        "1,Al,n/a\n2,Bo,3.5\n",
        "Fees\n\n7,Ely,2\n8,Rye,3\n",
        "7,Ely\n",
        "15\n16\n",
    ],
)
def test_a_first_row_like_a_record(tmp_path, text):
    said = question(tmp_path, text)
    assert "--header NAME" in said and "--header-rows 1" in said
    assert settle(tmp_path, text, header_rows=1)[0] == {"header_rows": 1}


def test_given_names_that_stand_further_down_are_the_header(tmp_path):
    assert settle(tmp_path, "Account,12\nday,fee\n1,2\n", header=["day", "fee"]) == ({}, [], [["1", "2"]])


@pytest.mark.parametrize("title", ["", "Fees of the northern towns\n\n"])
@pytest.mark.parametrize("separator", ["~|~", "||", "^", "::", "¦", "|~", "\x01", "#;#", " ", "@@"])
def test_the_separator_is_named(tmp_path, title, separator):
    text = title + "no,town,fee\n7,Ely,2.50\n8,,3\n".replace(",", separator)
    assert f"--separator {shlex.quote(separator)}\n".replace("'\x01'", "$'\\x01'") in question(tmp_path, text)
    assert settle(tmp_path, text, separator=separator)[2] == [["7", "Ely", "2.50"], ["8", "", "3"]]


@pytest.mark.parametrize(
    "above", ["", "Fees of the northern towns\n\n", "FEES, NORTH      PAGE 1 OF THE REPORT\n", "# made by a logger\n"]
)
@pytest.mark.parametrize("mark", ".,")
def test_the_widths_that_are_named_read_the_file(tmp_path, above, mark):
    text = (
        f"{above}NO    TOWN          UNIT FEE\n7     St Ives           2{mark}50\n18    Ely              13{mark}00\n"
    )
    widths = list(map(int, re.search(r"--widths ([\d,]+)", question(tmp_path, text))[1].split(",")))
    assert settle(tmp_path, text, widths=widths)[2] == [["7", "St Ives", f"2{mark}50"], ["18", "Ely", f"13{mark}00"]]


@pytest.mark.parametrize("text", ["0007Ely  00250\n0008Rye  01300\n", "no  town  fee\n7  St Ives  2\n18888  Ely  3\n"])
def test_one_column_that_seems_to_be_several(tmp_path, text):
    assert "--widths" in question(tmp_path, text)


@pytest.mark.parametrize("text", ['no,note\n1,"a 5\\" nail"\n', "no\tnote\n1\tone\\ntwo\n", "no,note\n1,C:\\\\tmp\n"])
def test_backslashes(tmp_path, text):
    assert "--escape backslash" in question(tmp_path, text)
    assert settle(tmp_path, text, escape="none")[0] == {"escape": "none"}


@pytest.mark.parametrize(
    ("top", "height"),
    [
        ("Shop,May,,June,\n,In,Out,In,Out\n", 2),
        ("Stock\n\n,2024,,2025,\nShop,In,Out,In,Out\n", 2),
        ("Shop,Plan,,Real,\n,2024,2025,2024,2025\n", 2),
        ("Shop,2024,,2025,\n,May,,May,\n,In,Out,In,Out\n", 3),
    ],
)
def test_the_rows_of_a_header_are_counted(tmp_path, top, height):
    settings, _, rows = settle(tmp_path, top + "Ely,1,2,3,4\nRye,5,6,7,8\n")
    assert (settings, [row[0] for row in rows]) == ({"header_rows": height}, ["Ely", "Rye"])


def test_a_merged_year_repeats_and_a_merged_fee_does_not(tmp_path):
    content = book("xlsx", [(1, 0, 2, 0), (1, 2, 2, 2)], s=[["Year", "Item", "Fee"], [2025, "a", 9], [None, "b"]])
    settings, [note], rows = settle(tmp_path, content)
    assert (settings, rows) == ({"fill_down": ["Year"]}, [["2025", "a", "9"], ["2025", "b", ""]])
    assert "--fill-down Fee" in note


def test_groups_in_text_are_pointed_out(tmp_path):
    text = "Zone,n\nEast,1\n,2\nWest,3\n,4\n"
    assert "--fill-down Zone" in settle(tmp_path, text)[1][0]
    assert "Use one of: Zone, n" in question(tmp_path, text, fill_down=["Area"])


def test_a_sheet_with_other_columns(tmp_path):
    content = book("xlsx", Notes=[["Hello"]], May=[["no", "fee"], [1, 2]], June=[["fee", "no"], [4, 3]])
    assert "--sheet '*'" in question(tmp_path, content)
    assert "--sheet '!Notes'" in question(tmp_path, content, sheet="*")


def test_a_column_of_formulas_that_were_never_calculated(tmp_path):
    content = book("xlsx", s=[["n", "twice"], [1, "=A2*2"], [2, "=A3*2"]])
    assert "twice were never calculated" in question(tmp_path, content)
