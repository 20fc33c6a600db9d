"""What `weir add` proposes for JSON as programs send it: orders of versions, dotted codes and names that fold alike."""

import json

import pytest

from weir.contracts.loading import checked_contract
from weir.contracts.propose.checking import check
from weir.contracts.propose.proposal import propose
from weir.errors import WeirError
from weir.ingest import readers
from weir.ingest.readers import limits

FINE = ["2024-01-05T20:05:00.123456789Z", "2024-01-05T20:05:00Z", "2024-01-05T20:05:00.5Z"]


def write(file, records):
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def proposed(folder, columns, **given):
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    proposal = propose({"a.jsonl": write(folder / "a.jsonl", rows)}, given)
    check("feed", proposal)
    return proposal.settings, {column.name: column for column in proposal.columns}


def test_types_of_times_versions_and_twins(tmp_path):
    values = {
        "id": ([1, 2, 3], "bigint"),
        "_id": (["a", "b", "c"], "varchar"),
        "at": (FINE, "timestamp"),
        "born": (FINE, "varchar"),
        "firmware": (["1.1", "1.2", "2.5"], "varchar"),
        "merging": (["1.10", "1.1", "1.1"], "varchar"),
        "uneven": (["1.10", "1.2", "2"], "varchar"),
        "padded": (["12.50", "3.00", "7"], "decimal(18, 4)"),
        "unpadded": (["12.5", "3.0", "7.25"], "decimal(18, 4)"),
        "amount": (["12.50", "3.5", "7"], "decimal(18, 2)"),
    }
    sample = {name: each for name, (each, _) in values.items()}
    settings, columns = proposed(tmp_path, sample, key=["_id,born"], latest_by="at")
    assert [column.data_type for column in columns.values()] == [kind for _, kind in values.values()]
    assert settings["key"] == ["underscore_id", "born"]
    assert (columns["at"].settings, columns["at"].tests) == ({"nanoseconds": "drop"}, ["not_null"])


def test_latest_by_is_a_required_number_despite_its_name_and_a_stray_value(tmp_path):
    sample = {"id": range(42), "version": [*range(40), "oops", None]}
    column = proposed(tmp_path, sample, key=["id"], latest_by="version")[1]["version"]
    assert (column.data_type, column.tests[0]) == ("bigint", "not_null") and "1 value(s) do not fit" in column.remark


def test_latest_by_that_is_text_is_a_question_unless_it_is_the_key(tmp_path):
    sample = {"id": ["a", "b"], "version": ["1.9", "1.10"]}
    with pytest.raises(WeirError, match=r"(?s)as text 9 comes after 10.*--latest-by id"):
        proposed(tmp_path, sample, key=["id"], latest_by="version")
    assert proposed(tmp_path, sample, key=["id"], latest_by="id")[0]["latest_by"] == "id"


def test_a_key_keeps_its_nanoseconds():
    column = {"name": "at", "data_type": "timestamp", "meta": {"nanoseconds": "drop"}}
    with pytest.raises(WeirError, match="two keys one"):
        checked_contract("feed", "feed.yml", {"files": "*.csv", "key": "at"}, [column])


@pytest.mark.parametrize("has_events", [False, True])
def test_twins_go_by_spelling_in_any_order(tmp_path, has_events):
    settings = readers.Settings(columns=("id", "underscore_id", "e", "capital_e"), has_events=has_events)
    whole = {"_id": "underscore_id", "id": "id", "E": "capital_e", "e": "e"}
    for record in (whole, dict(reversed(whole.items())), {"_id": "underscore_id", "E": "capital_e"}):
        [batch] = readers.read(write(tmp_path / "a.jsonl", [record]), settings)
        found = {
            name.replace(" ", "_"): each[0].as_py() for name, each in zip(batch.header, batch.columns, strict=True)
        }
        assert {name: value for name, value in found.items() if value} == {name: name for name in record.values()}


def test_a_twin_that_comes_late_refuses_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 1)
    file = write(tmp_path / "a.jsonl", [{"_id": "a"}, {"_id": "b", "id": 2}])
    with pytest.raises(readers.UnreadableError, match='alias "underscore id"'):
        list(readers.read(file, readers.Settings(columns=("id",))))
