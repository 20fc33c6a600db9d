"""Nested files: rows that are arrays, the values of parents, paths through lists, and one child or several."""

import json

import pytest
from test_readers import load, refusal, save

from weir.contracts.propose import nested
from weir.ingest.readers import Settings, limits

PARTS = [{"part": "bolt", "kg": "1.5"}, {"part": "nut", "kg": "2"}]
ROWS = '[["bolt", 1.5], ["nut", 2]]'


@pytest.mark.parametrize("columns", [(), ("part", "kg")], ids=["no contract", "contract"])
@pytest.mark.parametrize(
    ("name", "text", "records"),
    [
        ("f.json", '[["part", "kg"], ["bolt", 1.5], ["nut", 2]]', None),
        ("f.json", '{"range": "A1:B3", "values": [["part", "kg"], ["bolt", "1.5"], ["nut", "2"]]}', "values"),
        ("f.jsonl", '["part", "kg"]\n\n["bolt", 1.5]\r\n["nut", 2]', None),
        ("f.json", '["part", "kg"]\n["bolt", 1.5]\n["nut", 2]\n', None),
        ("f.json", f'{{"columns": ["part", "kg"], "index": ["a", "b"], "data": {ROWS}}}', "data"),
        ("f.json", f'{{"data": {ROWS}, "Fields": ["part", "kg"]}}', "data"),
        ("f.json", f'{{"schema": {{"fields": [{{"name": "part"}}, {{"name": "kg"}}]}}, "rows": {ROWS}}}', "rows"),
        ("f.jsonl", '{"cols":["part","kg"],"r":[["bolt",1.5]]}\n{"cols":["kg","part"],"r":[[2,"nut"]]}', "r"),
    ],
)
def test_rows_that_are_arrays_take_the_names_that_the_file_gives(tmp_path, name, text, records, columns):
    assert load(save(tmp_path, name, text), records=records, columns=columns).records == PARTS


@pytest.mark.parametrize(
    ("text", "records"),
    [
        (ROWS, None),
        ('[["Part", "KG"], ["bolt", 1.5], ["nut", 2]]', None),
        ('[["kg", "part"], [1.5, "bolt"], [2, "nut"]]', None),
        ('{"columns": ["kg", "part"], "data": [[1.5, "bolt"], [2, "nut"]]}', "data"),
        (f'{{"columns": ["c1", "c2"], "sorted_by": ["kg"], "data": {ROWS}}}', "data"),
    ],
)
def test_given_names_go_by_place_unless_the_file_has_them_elsewhere(tmp_path, text, records):
    assert load(save(tmp_path, "f.json", text), records=records, header=["part", "kg"]).records == PARTS


@pytest.mark.parametrize("text", [ROWS, '[["bolt", "steel"], ["nut", "brass"]]', '[["2024-05-01", "x"], ["y", 1]]'])
def test_arrays_without_sure_names_are_a_question(tmp_path, text):
    assert "`header: NAME,NAME`" in refusal(save(tmp_path, "f.json", text))
    assert "`records: data`" in refusal(save(tmp_path, "f.json", f'{{"data": {text}}}'))


def test_an_array_of_another_length_is_malformed(tmp_path):
    file = save(tmp_path, "f.jsonl", '["bolt"]\n["nut",2]\n["pin",3,4]')
    assert load(file, header=["part", "kg"]).rows == ['["bolt"]', ["nut", "2"], '["pin",3,4]']


LOANS = [
    {"no": "L1", "book": [{"no": 1}, {"no": 2}], "reader": {"town": "Ayr"}},
    {"no": "L2", "book": []},
    {"book": {"no": 3}, "no": "L3"},
    {"no": "L4"},
]
LOANS_XML = """<loans><loan no="L1"><book no="1"/><book no="2"/><reader><town>Ayr</town></reader></loan>
    <loan no="L2"/><loan><book><no>3</no></book><no>L3</no></loan></loans>"""


@pytest.mark.parametrize(
    ("name", "text", "records", "parent"),
    [
        ("f.json", json.dumps({"loans": LOANS}, indent=1), "loans.book", "loans"),
        ("f.json", json.dumps(LOANS), "book", "parent"),
        ("f.jsonl", "\n".join(map(json.dumps, LOANS)), "book", "parent"),
        ("f.xml", LOANS_XML, "loans.loan.book", "loan"),
        ("f.xml", LOANS_XML, "loan.book", "loan"),
    ],
)
def test_nested_lines_are_records_with_their_parents_values(tmp_path, monkeypatch, name, text, records, parent):
    monkeypatch.setattr(limits, "BATCH_BYTES", 16)
    file, settings = save(tmp_path, name, text), {}
    reading = nested.settle({name: file}, Settings(records=records), settings, [])
    assert settings == {"parent_columns": [f"{parent}.no", f"{parent}.reader.town"]}
    found = load(file, records=records, parent_columns=reading.parent_columns).records
    assert [(row[f"{parent}.no"], row[f"{parent}.reader.town"], row["no"]) for row in found] == [
        ("L1", "Ayr", "1"),
        ("L1", "Ayr", "2"),
        ("L3", None, "3"),
    ]
    assert load(file, records=records).header == ["no"]


def test_a_value_after_many_records_reaches_them_all(tmp_path):
    file = save(tmp_path, "f.json", json.dumps({"rows": [{"n": n} for n in range(2500)], "site": "Ayr"}))
    assert load(file, records="rows", parent_columns=["parent.site"]).rows == [["Ayr", str(n)] for n in range(2500)]


def test_parents_of_one_name_are_told_apart(tmp_path):
    file = save(tmp_path, "f.xml", '<g id="a"><g id="b"><x n="1"/></g><g id="c"><x n="2"/></g></g>')
    assert load(file, records="g.g.x", parent_columns=["g.id", "g_2.id"]).rows == [["a", "b", "1"], ["a", "c", "2"]]


def test_a_parent_with_two_values_for_a_column_has_malformed_records(tmp_path):
    file = save(tmp_path, "f.xml", '<a><b><k>1</k><k>2</k><x n="1"/></b><b><k>3</k><x n="2"/></b></a>')
    assert load(file, records="a.b.x", parent_columns=["b.k"]).rows == ['{"n":"1"}', ["3", "2"]]


def test_a_broken_line_is_one_malformed_record_and_a_wrong_path_is_refused(tmp_path):
    file = save(tmp_path, "f.jsonl", '{"x":[{"n":1},\n{"x":[{"n":2},7]}')
    assert load(file, records="x").rows == ['{"x":[{"n":1},', ["2"], "7"]
    assert "`records: y`" in refusal(file, records="y")


@pytest.mark.parametrize(("name", "text"), [("f.json", '{"loan": []}'), ("f.xml", "<loan/>")])
def test_no_parents_is_a_delivery_of_no_records(tmp_path, name, text):
    assert load(save(tmp_path, name, text), records="loan.books.book").rows == []


def test_what_an_envelope_says_of_itself_and_what_repeats_beside_the_records_is_no_column(tmp_path):
    text = """<e site="Ayr" generatedAt="now" n="1"><staff><p id="1"/><p id="2" boss="y"/></staff>
        <sale><e_n>1</e_n></sale><sale><e_n>2</e_n></sale></e>"""
    nested.settle({"f": save(tmp_path, "f.xml", text)}, Settings(records="e.sale"), settings := {}, notes := [])
    assert settings == {"parent_columns": ["e.site"]}
    assert "left out: e.generatedAt, e.n." in notes[0]


@pytest.mark.parametrize(
    ("name", "several", "one"),
    [
        (
            "f.xml",
            "<r><o><id>1</id><l><t>a</t><t>b</t></l><l><t>c</t></l></o><o><id>2</id></o></r>",
            "<r><o><id>3</id><l><t>d</t></l></o></r>",
        ),
        ("f.json", '[{"id":1,"l":[{"t":["a","b"]},{"t":"c"}]},{"id":2}]', '[{"id":3,"l":{"t":"d"}}]'),
    ],
)
def test_one_child_has_the_shape_of_several(tmp_path, name, several, one):
    files = {"a": save(tmp_path, f"a{name}", several), "b": save(tmp_path, f"b{name}", one)}
    nested.settle(files, Settings(), settings := {}, [])
    assert settings == {"lists": ["l", "l.t"]}
    assert [row for file in files.values() for row in load(file, **settings).rows] == [
        ["1", '[{"t":["a","b"]},{"t":["c"]}]'],
        ["2", None],
        ["3", '[{"t":["d"]}]'],
    ]


def test_clean_json_needs_no_setting(tmp_path):
    file = save(tmp_path, "f.json", '[{"id":1,"tags":["a"]},{"id":2,"tags":null}]')
    nested.settle({"f": file}, Settings(), settings := {}, notes := [])
    assert (settings, notes) == ({}, [])


@pytest.mark.parametrize(
    ("pages", "said"),
    [
        ([{"total": 3, "has_more": True}], "3 records, and has 2"),
        ([{"meta": {"total": 3, "limit": 2}}], "3 records, and has 2"),
        ([{"totalCount": 5}, {"totalCount": 5}], "5 records, and has 4"),
        ([{"count": 2, "hasMore": True}], "more records follow"),
        ([{"links": {"next": "?page=2"}}], "more records follow"),
        ([{"total": 2, "has_more": False, "next": None}], None),
        ([{"total": 4, "has_more": True}, {"total": 4, "next": "?page=3"}], None),
        ([{"total": 950, "currency": "EUR"}], None),
    ],
)
def test_a_whole_table_is_refused_if_it_says_that_it_is_not_all(tmp_path, pages, said):
    file = save(tmp_path, "f.json", "\n".join(json.dumps({"data": PARTS} | page) for page in pages))
    assert load(file, records="data", is_whole=not said).records == PARTS * len(pages)
    if said:
        assert said in refusal(file, records="data", is_whole=True)
