"""The standard's words mean in weir what they mean in the standard."""

import pytest
import yaml

from weir.contracts import Rule
from weir.contracts.loading import checked_contract
from weir.contracts.odcs import documents, exporting, strictness, vetting


def imported(folder, quality=(), **column):
    table = {"name": "t", "quality": list(quality), "properties": [{"name": "c", **column}]}
    (file := folder / "t.yaml").write_text(yaml.safe_dump({"apiVersion": "v3.1.0", "schema": [table]}))
    return documents.read(file)[0][0]


def contract(*rules):
    return checked_contract("t", "t.yml", {"files": "*"}, [{"name": "c", "data_type": "varchar"}], rules=list(rules))


def exported(rule):
    return yaml.safe_load(exporting.export(contract(rule)))["schema"][0]


@pytest.mark.parametrize("ends", [[10, 20], [10.5, 19.5]])
def test_between_leaves_out_both_ends(tmp_path, ends):
    [rule] = imported(tmp_path, [{"metric": "rowCount", "mustBeBetween": ends}]).rules
    assert rule.arguments == {"min": 11, "max": 19}
    assert exported(rule)["quality"][0]["mustBeBetween"] == [10, 20]


@pytest.mark.parametrize(
    ("labels", "is_personal"),
    [
        (["non-sensitive", "unrestricted", "Not Confidential", "nonPII", "NON_PERSONAL", "pii:false"], False),
        (["public", "geographic", "philanthropy", "insensitive", "pii-free"], False),
        (["PII", "highly-sensitive", "Restricted", "ePHI", "personalData", "non-public, confidential"], True),
    ],
)
def test_a_label_that_denies_it_does_not_mark_a_column_personal(tmp_path, labels, is_personal):
    for label in labels:
        for marked in {"classification": label}, {"tags": [label]}:
            assert imported(tmp_path, **marked).has_personal_columns is is_personal, marked


@pytest.mark.parametrize(
    ("logical", "physical", "ours", "tests"),
    [
        ("date", "VARCHAR(10)", "date", []),
        ("timestamp", "text", "timestamp", []),
        ("integer", "char(4)", "bigint", []),
        ("string", "varchar(10)", "varchar", ["weir.has_length"]),
        ("date", "timestamp", "timestamp", []),
    ],
)
def test_the_logical_type_of_stored_text_is_its_type(tmp_path, logical, physical, ours, tests):
    found = imported(tmp_path, logicalType=logical, physicalType=physical)
    assert (found.columns[0].data_type, [rule.test for rule in found.rules]) == (ours, tests)


def test_a_bound_with_an_offset_is_carried(tmp_path):
    found = imported(tmp_path, logicalType="timestamp", logicalTypeOptions={"minimum": "2024-01-01 00:00:00+10:00"})
    [rule] = found.rules
    assert vetting.is_data(rule, found)
    assert vetting.obstacle(rule, found, set()) is None


@pytest.mark.parametrize(
    ("new", "is_tighter"), [("2024-01-01T09:00:00+02:00", False), ("2024-01-01T07:00-02:00", True)]
)
def test_bounds_are_compared_as_moments(new, is_tighter):
    old, new = (contract(Rule("weir.in_range", "c", {"min": bound})) for bound in ("2024-01-01T08:00:00Z", new))
    assert any(breaks for _, _, breaks, _ in strictness.changes(old, new)) is is_tighter


def test_an_apostrophe_is_doubled_only_for_dbt(tmp_path):
    check = {"metric": "invalidValues", "mustBe": 0, "arguments": {"validValues": ["it's"]}}
    [described] = exported(Rule("accepted_values", "c", {"values": ["it''s"]}))["properties"]
    assert described["quality"][0].items() >= check.items()
    table = {"name": "t", "properties": [described]}
    (file := tmp_path / "t.yaml").write_text(yaml.safe_dump({"apiVersion": "v3.1.0", "schema": [table]}))
    [found], _ = documents.read(file)
    assert vetting.as_data(found.rules[0], found) == Rule("accepted_values", "c", {"values": ["it''s"]})
    assert not vetting.is_data(Rule("accepted_values", "c", {"values": ["a') or ('1"]}), found)
