"""Text with no header, a header of several rows, fixed widths, long separators or escapes."""

import random

import pytest
from test_readers import load, refusal, save

from weir.ingest.readers import limits

NAMES = ["no", "town", "fee"]
ROWS = [["7", "Ely", "2.50"], ["8", "St Ives", "13"]]


@pytest.mark.parametrize(
    "text",
    [
        "7,Ely,2.50\n8,St Ives,13",
        "\ufeff\r\n7;Ely;2.50;\r\n\r\n8;St Ives;13;\r\n",
        'sep=|\n"7"|"Ely"|"2.50"\n8|St Ives|13\n',
        "no,town,fee\n7,Ely,2.50\n8,St Ives,13\n",
    ],
)
def test_no_header(tmp_path, text):
    table = load(save(tmp_path, "f.csv", text), header=NAMES, columns=tuple(NAMES))
    assert (table.header, table.rows) == (NAMES, ROWS)


def test_given_names_that_do_not_fit_the_rows(tmp_path):
    assert "have 2 fields, and `header:` names 3" in refusal(save(tmp_path, "f.csv", "1;2\n3;4\n"), header=NAMES)
    assert load(save(tmp_path, "f.csv", "1,2\n7,Ely,2.50\n"), header=NAMES).rows == ["1,2", ROWS[0]]
    assert load(save(tmp_path, "f.csv", "Fee,No,Town\n1,2,x\n"), header=NAMES).header == ["Fee", "No", "Town"]


@pytest.mark.parametrize("columns", [tuple(NAMES), ()])
@pytest.mark.parametrize(
    "above",
    [
        "# Fees, by town, in pounds\n# units: none, none, GBP\n",
        "#Fees,all,towns\n",
        "// a, b, c, d, e\n// f, g, h, i, j\n// k, l, m, n, o\n// p, q, r, s, t\n",
        "# columns,no,town,fee\n",
        "Account:,12,open\n",
        "Account,12,open\n\n",
        "Fees,North,Final\n,,\n",
        "Where,,What\n",
        "Where,Where,2025\n",
    ],
)
def test_lines_above_the_header_are_not_taken_for_it(tmp_path, above, columns):
    table = load(save(tmp_path, "f.csv", above + "no,town,fee\n7,Ely,2.50\n8,St Ives,13\n"), columns=columns)
    assert (table.header, table.rows) == (NAMES, ROWS)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("#,town\n1,Ely\n", "#"),
        ("# made by a logger\n# no,fee\n1,2\n", "# no"),
        ("#who,town\nAl,Ely\nBo,Rye\n", "#who"),
        ("who,fee\nAl,1\n\nBo,none\nCy,2\n", "who"),
        ("who,fee\nAl,1\n\nwho,fee\nCy,2\n", "who"),
    ],
)
def test_a_header_is_not_passed_over(tmp_path, text, first):
    table = load(save(tmp_path, "f.csv", text))
    assert table.header[0] == first
    assert len(table.rows) == len(text[text.index(first + ",") :].split("\n", 1)[1].split())


@pytest.mark.parametrize("columns", [("shop", "may_in", "may_out", "june_in", "june_out", "note"), ()])
@pytest.mark.parametrize(
    "top",
    [
        "Shop,May,,June,,Note\n,In,Out,In,Out,\n",
        "Stock,,,,,\n\nShop,May,May,June,June,Note\nShop,In,Out,In,Out,Note\n",
    ],
)
def test_a_header_of_two_rows(tmp_path, top, columns):
    table = load(save(tmp_path, "f.csv", top + "Ely,1,2,3,4,x\n"), header_rows=2, columns=columns)
    assert table.header == ["Shop", "May In", "May Out", "June In", "June Out", "Note"]
    assert table.rows == [["Ely", "1", "2", "3", "4", "x"]]


@pytest.mark.parametrize("size", [20, 4096])
def test_fixed_widths(tmp_path, monkeypatch, size):
    monkeypatch.setattr(limits, "BATCH_BYTES", size)
    text = "NO  TOWN        FEE\r\n7   Ély        2.50\r\n\r\n1234St Ives      13\r\n9   Rye\r\n5   Wem  1234567.00"
    table = load(save(tmp_path, "f.txt", text), widths=[4, 9, 6])
    assert table.header == ["NO", "TOWN", "FEE"]
    assert table.rows == [["7", "Ély", "2.50"], ["1234", "St Ives", "13"], ["9", "Rye", ""], "5   Wem  1234567.00"]


def test_fixed_widths_with_no_header_and_no_gaps(tmp_path):
    table = load(save(tmp_path, "f.txt", "007Ely0250\nEND1\n"), widths=[3, 3, 4], header=NAMES, trailer="END")
    assert (table.rows, table.trailer) == ([["007", "Ely", "0250"]], ["1"])


@pytest.mark.parametrize("separator", ["~|~", "||", "¦", "<SEP>", "\t|\t"])
def test_any_separator(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(limits, "BATCH_BYTES", 41)
    lines = ["no,town,fee", *["7,a|b~c,2.50"] * 9, '8,"x,y",1', "9,short"]
    table = load(save(tmp_path, "f.txt", "\n".join(lines).replace(",", separator)), separator=separator)
    assert table.rows == [["7", "a|b~c", "2.50"]] * 9 + [["8", f"x{separator}y", "1"], f"9{separator}short"]


@pytest.mark.parametrize("seed", range(12))
def test_escapes_as_mysql_and_postgresql_write_them(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(limits, "BATCH_BYTES", chance.choice([23, 4096]))
    separator, quote, escapes = [
        (",", '"', {"\\": "\\\\", '"': '\\"'}),
        (",", "", {"\\": "\\\\", ",": "\\,", "\n": "\\\n"}),
        ("\t", "", {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}),
    ][seed % 3]
    letters = ["n", "N", "é", "\\", '"', ",", "\t", "\n", "\r\n"]
    values = [None, *("x" + "".join(chance.choices(letters, k=chance.randrange(5))) for _ in range(40))]
    written = ["\\N" if value is None else quote + value.translate(str.maketrans(escapes)) + quote for value in values]
    text = f"no{separator}note\n" + "".join(f"{n}{separator}{value}\n" for n, value in enumerate(written))
    table = load(save(tmp_path, "f.csv", text), escape="backslash", columns=("no", "note"))
    assert table.rows == [[str(n), value] for n, value in enumerate(values)]


def test_a_malformed_record_keeps_its_escapes(tmp_path):
    assert load(save(tmp_path, "f.csv", "a,b\n1,2\nx\\,y\n"), escape="backslash").rows == [["1", "2"], "x\\,y"]


def test_fill_down_crosses_batches_but_no_malformed_record(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 12)
    table = load(save(tmp_path, "f.csv", "Zone,n\n,0\nA,1\n,2\n,\n ,3\nB,4,4\n,5\nC,6\n,7\n"), fill_down=["zone"])
    assert [row[0] if isinstance(row, list) else None for row in table.rows] == ["", *"AAA", None, "", *"CC"]


@pytest.mark.parametrize(
    ("text", "real", "tried"),
    [("品名,数\n日本,2\n", "cp932", "cp1252"), ("a\nÁ\n", "utf-8", "cp1252"), ("a\nb\n", "utf-16-be", "utf-16")],
)
def test_the_hint_is_not_the_encoding_that_failed(tmp_path, text, real, tried):
    message = refusal(save(tmp_path, "f.csv", text.encode(real)), encoding=tried)
    assert f"`encoding: {real}`" in message and f"`encoding: {tried}`" not in message
