"""JSON that is laid out by column or by index."""

import pytest
from test_readers import load, refusal, save

ROWS = [{"a": "1", "b": "2.50"}, {"a": "3", "b": None}]
LABELLED = [{"index": label} | row for label, row in zip("xy", ROWS, strict=True)]
BY_LABEL = '{"a": {"x": 1, "y": 3}, "b": {"x": 2.50, "y": null}}'
BESIDE = '{"site": "Ely", "a": [1, 3], "b": [2.50, null]}'
WRAPPED = '{"site": "Ely", "hourly": {"a": [1, 3], "b": [2.50, null]}}'


@pytest.mark.parametrize(
    ("text", "settings", "records"),
    [
        ('{"a": [1, 3], "b": [2.50, null]}', {}, ROWS),
        ('{"a": [1, 3],\n"b": [2.50, null]}\n', {"columns": ("a", "b")}, ROWS),
        ('{"a": {"0": 1, "1": 3}, "b": {"1": null, "0": 2.50}}', {}, ROWS),
        ('{"0": {"a": 1, "b": 2.50}, "1": {"a": 3, "b": null}}', {}, ROWS),
        ('{"a": {"1": 3, "0": 1}, "b": {"1": null, "0": 2.50}}', {}, ROWS[::-1]),
        ('{"a": [], "b": []}', {}, []),
        ('{"a": {"7": 1}, "b": {"7": 2}}', {}, [{"index": "7", "a": "1", "b": "2"}]),
        ('{"a": {"0": 1}}', {"columns": ("index", "a")}, [{"index": "0", "a": "1"}]),
        (BY_LABEL, {"header": ["a", "b"]}, LABELLED),
        ('{"x": {"a": 1, "b": 2.50}, "y": {"a": 3}}', {"columns": ("index", "a", "b")}, LABELLED),
        (WRAPPED, {"records": "hourly"}, ROWS),
        (BESIDE, {"header": ["a", "b"]}, [{"site": "Ely"} | row for row in ROWS]),
        (BESIDE, {"header": ["site"]}, [{"site": "Ely", "a": "[1,3]", "b": "[2.50,null]"}]),
        ('{"a": [1], "b": [2]}', {"lists": ["a"]}, [{"a": "[1]", "b": "[2]"}]),
        ('[{"a": [1], "b": [2]}]', {}, [{"a": "[1]", "b": "[2]"}]),
        ('{"to": {"x": 1}, "by": {"x": 2}}', {"columns": ("to_x", "by_x")}, [{"to.x": "1", "by.x": "2"}]),
        ('{"to": {"x": 1}, "by": {"y": 2}}', {}, [{"to.x": "1", "by.y": "2"}]),
    ],
)
def test_the_rows(tmp_path, text, settings, records):
    assert load(save(tmp_path, "f.json", text), **settings).records == records


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('{"a": [1, 3], "b": [2]}', "differ in length"),
        (BY_LABEL, "`header: NAME,NAME`"),
        (BESIDE, "`header: a,b`"),
        (WRAPPED, "`records: hourly`"),
        ('{"n": 2, "data": {"a": {"0": 1, "1": 3}, "b": {"0": 2, "1": 4}}}', "`records: data`"),
    ],
)
def test_the_questions(tmp_path, text, advice):
    assert advice in refusal(save(tmp_path, "f.json", text))
