"""Every spelling of tests/python/test_values.py, and mangled ones, as a delivered file through the whole gate."""

import json
import random
from collections import Counter

import pytest
from clock_changes import FILES, ZONE
from test_values import CASES, COLUMNS, Unread
from twins import Twins

from harness import Project

NOISE = [*"0123456789.,-+:/ eT()'\x00\n٣😀", "", "9" * 40, "e999", "e-999"]


def mangled(rng, text):
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(NOISE) + text[at + rng.randint(0, 1) :]


@pytest.fixture(scope="module")
def twins(tmp_path_factory, cluster):
    """A record has one value, under its column's name. The known cases come first."""
    project, rng = Project.empty(tmp_path_factory.mktemp("values")), random.Random(1)
    cases = [(f"a_{column}", text) for column, _, texts in CASES for text in texts]
    cases += [(column, mangled(rng, text)) for column, text in cases for _ in range(10)]
    columns = {
        f"a_{name}": (data_type, {"meta": {key: value for key, value in (spelling or {}).items() if value is not None}})
        for name, (data_type, spelling) in COLUMNS.items()
    }
    tolerant = {"weir.max_reject_ratio": {"arguments": {"ratio": 1}}}
    settings = {"files": "{date}.jsonl", "format": "jsonl", "not_records": {"look_for": []}}
    project.add_feed("spellings", {"id": "integer", **columns}, [tolerant], **settings)
    records = [json.dumps({"id": number, column: text}) for number, (column, text) in enumerate(cases, 1)]
    project.deliver("spellings/2024-01-05.jsonl", "\n".join(records).encode())
    clock_columns = {"file": "integer", "line": "integer", "meter": "varchar", "read_at": "timestamp"}
    project.add_feed("clocks", clock_columns, [tolerant], files="*.csv", time_zone=ZONE)
    for file, rows in enumerate(FILES.values()):
        lines = [f"{file},{line},{meter},{local}\n" for line, (meter, local, _) in enumerate(rows)]
        project.deliver(f"clocks/{file}.csv", "".join(["file,line,meter,read_at\n", *lines]))
    twins = Twins(project, cluster)
    # Such a file looks as if it had the other date order, and would be held.
    twins.both("run", "--select", "screened_spellings")
    twins.both("accept", "spellings/2024-01-05.jsonl", "--reason", "it is meant to be awkward")
    twins.both("run")
    return twins


def test_known_spellings_give_their_value_or_reason(twins):
    values = {row[0]: dict(zip(COLUMNS, row[1:], strict=True)) for row in twins.published()["spellings"]}
    reasons = dict(twins.cluster.rows("select record_number, reason from audit.quarantine"))
    cases = [(column, text, expected) for column, expected, texts in CASES for text in texts]

    def is_right(number, column, expected):
        if isinstance(expected, Unread):
            return expected.words in reasons.get(number, "")
        return number in values and values[number][column] == expected

    assert [case for number, case in enumerate(cases, 1) if not is_right(number, case[0], case[2])] == []


def test_the_repeated_hour_is_settled_by_the_order_of_each_file(twins):
    assert sorted(map(tuple, twins.published()["clocks"])) == [
        (file, line, meter, instant)
        for file, rows in enumerate(FILES.values())
        for line, (meter, _, instant) in enumerate(rows)
        if instant
    ]


def test_mangled_text_is_read_or_quarantined_as_on_duckdb(twins):
    assert len(twins.assert_same_marts()["spellings"]) > 500
    assert len(Counter(row[6] for row in twins.assert_same_audit()["quarantine"])) > 15
