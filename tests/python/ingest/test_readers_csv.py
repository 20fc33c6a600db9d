"""Delimited text, with Python's csv module as the oracle."""

import csv
import gzip
import io
import json
import random

import pytest
from test_readers import load, refusal, save

from harness import shared_data
from weir.ingest.readers import limits

COLUMNS = ("id", "name", "amount")
ROWS = [["1", "Ann", "2.50"], ["2", "Bo", "3"]]


@pytest.mark.parametrize("columns", [COLUMNS, ()], ids=["contract", "no contract"])
@pytest.mark.parametrize(
    "text",
    [
        "id,name,amount\n1,Ann,2.50\n2,Bo,3",
        "\ufeffid;name;amount\r\n1;Ann;2.50\r\n2;Bo;3\r\n",
        "id\tname\tamount\r1\tAnn\t2.50\r2\tBo\t3\r",
        "id|name|amount\r\r\n1|Ann|2.50\n2|Bo|3\r\n",
        "sep=:\nid:name:amount\n1:Ann:2.50\n2:Bo:3\n",
        '"Sales,\nby day",,\nMade:,today,\n\nid,name,amount\n1,Ann,2.50\n2,Bo,3\n',
        "id,name,amount\n\n1,Ann,2.50\n,,\n  \n , ,\n,,,,\n2,Bo,3\n\n",
        "id,name,amount\n1,Ann,2.50,,\n2,Bo,3,\n",
        '"id","name","amount"\n"1","Ann","2.50"\n"2","Bo","3"\n',
        '"id", "name", "amount"\n "1", "Ann",  "2.50"\n"2", "Bo", "3"\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text, columns):
    table = load(save(tmp_path, "f.csv", text), columns=columns)
    assert (table.header, table.rows) == (list(COLUMNS), ROWS)


def test_names_and_values_come_as_delivered(tmp_path):
    text = "Amount\n,AMOUNT , Id,Id,\n, NULL ,007,12345678901234567891\n"
    table = load(save(tmp_path, "f.csv", text), columns=COLUMNS)
    assert table.header == ["", "AMOUNT ", "Id", "Id", ""]
    assert table.rows == [["", " NULL ", "007", "12345678901234567891", ""]]


def test_a_header_alone_is_a_table_of_no_rows(tmp_path):
    table = load(save(tmp_path, "f.csv", "id,name"))
    assert (table.header, table.rows) == (["id", "name"], [])


@pytest.mark.parametrize("columns", [("a", "b"), ()])
def test_rows_wider_than_the_header_are_all_accounted_for(tmp_path, columns):
    table = load(save(tmp_path, "f.csv", "a,b\n" + "1,2\n" * 10 + "1,2,3\n" * 90), columns=columns)
    assert table.rows == [["1", "2"]] * 10 + ["1,2,3"] * 90


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\n1,2,\n3,4\n5\n", [["1", "2"], ["3", "4"], "5"]),
        ("a,b\n1,2,\n3,4,5\n", [["1", "2"], "3,4,5"]),
        ('a,b\n1,2,\n"3"x,4,\n', [["1", "2"], '"3"x,4,']),
        ("a,b,\n1,2\n3,4,5\n6\n", [["1", "2", ""], ["3", "4", "5"], "6"]),
    ],
)
def test_a_trailing_separator_hides_no_ragged_row(tmp_path, text, rows):
    assert load(save(tmp_path, "f.csv", text), columns=("a", "b")).rows == rows


def test_a_lone_column_of_decimal_commas_is_not_split(tmp_path):
    table = load(save(tmp_path, "f.csv", "amount\n1,5\n2,5\n"))
    assert (table.header, table.rows) == (["amount"], [["1,5"], ["2,5"]])


def test_a_first_quote_far_down_is_read(tmp_path):
    table = load(save(tmp_path, "f.csv", "a,b\n" + "1,2\n" * 30_000 + '3,"x, y"\n'))
    assert table.rows[30_000:] == [["3", "x, y"]]


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ('1,"x"y,2\n2,5" nail,3\n3\n', ['1,"x"y,2', ["2", '5" nail', "3"], "3"]),
        ('1,"Ann,2\n2,Bo,3\n3,Cy",4\n', ['1,"Ann,2', "2,Bo,3", '3,Cy",4']),
        ('1, "x, y",2\n2, "a\nb, ""c""",3\n', [["1", "x, y", "2"], ["2", 'a\nb, "c"', "3"]]),
        ('1, "x"y,2\n2, "",3\n3,"a, ""b""",4\n', ['1, "x"y,2', ["2", "", "3"], ["3", 'a, "b"', "4"]]),
        ('1,"Ann,2\n2,Bo,3"\n', ['1,"Ann,2', '2,Bo,3"']),
        ('1,"1 High St, Flat 2\n10 Town, Kent",4\n', [["1", "1 High St, Flat 2\n10 Town, Kent", "4"]]),
    ],
)
def test_a_stray_quote_changes_no_value_and_swallows_no_row(tmp_path, body, rows):
    assert load(save(tmp_path, "f.csv", "id,name,amount\n" + body), columns=COLUMNS).rows == rows


@pytest.mark.parametrize("last", ["TOTAL,2,5.50", "TOTAL,2,5.50,,\n,,\n\n", "TOTAL,2"])
def test_a_declared_trailer_is_not_a_record(tmp_path, monkeypatch, last):
    monkeypatch.setattr(limits, "BATCH_BYTES", 20)
    table = load(save(tmp_path, "f.csv", f"id,name,amount\nTOTAL,Ann,1\n{last}"), trailer="TOTAL")
    assert table.rows == [["TOTAL", "Ann", "1"]]
    assert table.trailer == ["2", "5.50"][: last.count(",")]


def test_accents_in_a_header_match_however_they_are_stored(tmp_path):
    assert load(save(tmp_path, "f.csv", "Cafe\u0301\n1\n"), columns=("caf\u00e9",)).header == ["Caf\u00e9"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_other_encodings_are_read_only_when_declared(tmp_path, encoding):
    path = save(tmp_path, "f.csv", "id,name\n1,Zoë €\n".encode(encoding))
    assert load(path, encoding=encoding).rows == [["1", "Zoë €"]]
    assert "`encoding: " in refusal(path)


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        (b"", {}, "empty"),
        (b"id,name\n1,a\n2,secret\xe9\n", {}, "Line 3, byte 21"),
        (b'id,name\n1,a\n2,"secret\n3,b\n', {}, "Line 3: a quote"),
        (b'id,name\n1,"secret\n2,"b"\n', {}, "Line 2: a quote"),
        (b'id,"name\n1,secret\n', {}, "Line 1: a quote"),
        (b"1,secret\n", {"columns": COLUMNS}, "id, name, amount"),
        (b"a,b;c\nsecret,e;f\n", {}, "`separator:`"),
        (b"a,b\n", {"separator": "|\n"}, "`separator:`"),
        (b"a,b\n", {"encoding": "klingon"}, "`encoding: klingon`"),
    ],
)
def test_a_refusal_names_the_place_or_the_setting_and_no_value(tmp_path, content, settings, words):
    message = refusal(save(tmp_path, "f.csv", content), **settings)
    assert words in message
    assert "secret" not in message


def test_gzip_is_read_and_its_checksum_checked(tmp_path):
    packed = gzip.compress(b"id,amount\n1,1000\n", compresslevel=0)
    assert load(save(tmp_path, "f.CSV.GZ", packed)).rows == [["1", "1000"]]
    assert "gzip" in refusal(save(tmp_path, "f.csv.gz", packed.replace(b"1000", b"9000")))
    assert "gzip" in refusal(save(tmp_path, "f.csv.gz", packed[:-5]))


@pytest.mark.parametrize("seed", range(60))
def test_what_python_writes_is_read_back_wherever_the_pieces_are_cut(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(limits, "BATCH_BYTES", chance.choice([25, 64, 4096]))
    dialect = {
        "delimiter": chance.choice(",;\t|"),
        "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    letters = ["a", "é", "€", " ", '"', "'", "\\", ",", ";", "\t", "|", "\n", "\r\n"]

    def line(row):
        csv.writer(written := io.StringIO(), **dialect).writerow(row)
        return written.getvalue()

    rows = [
        [str(n), *("".join(chance.choices(letters, k=chance.randrange(6))) + "z" for _ in range(width - 1))]
        for n, width in enumerate(chance.choices([3, 2, 4], [8, 1, 1], k=40))
    ]
    table = load(save(tmp_path, "f.csv", "".join(map(line, [COLUMNS, *rows]))), columns=COLUMNS)
    assert table.rows == [row if len(row) == 3 else line(row).removesuffix("\r\n") for row in rows]


def test_csv_spectrum():
    folder = shared_data("formats/csv-spectrum")
    # The answer published for location_coordinates does not match its file.
    paths = [path for path in (folder / "csvs").iterdir() if path.stem != "location_coordinates"]
    assert len(paths) == 11
    for path in paths:
        assert load(path).records == json.loads((folder / "json" / f"{path.stem}.json").read_text()), path.name
