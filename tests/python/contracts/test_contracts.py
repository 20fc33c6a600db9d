"""A mistake in a contract stops the build, and names the file and the fix."""

import copy
import json

import pytest

from harness import Project, rule
from weir.contracts import Contract, load_contracts
from weir.contracts.patterns import Match, match
from weir.errors import WeirError

pytestmark = pytest.mark.xdist_group("contracts")

COLUMNS = {"id": "integer", "day": "date"}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("contracts"))
    project.add_feed("a", COLUMNS)
    project.dbt("parse")
    parsed = json.loads((project.root / "target/manifest.json").read_text())
    return {"nodes": parsed["nodes"], "sources": parsed["sources"]}


def mistake(manifest, settings=(), column=(), meta=()):
    graph = copy.deepcopy(manifest)
    graph["sources"]["source.trial.raw.a"]["config"]["meta"].update(settings)
    described = graph["nodes"]["model.trial.stg_a"]["columns"]["id"]
    described.update(column)
    described["config"]["meta"].update(meta)
    with pytest.raises(WeirError, match=r"^Contract 'a' in models/a\.yml: ") as error:
        load_contracts(graph)
    return str(error.value)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kye": "id"}, "Did you mean 'key'?"),
        ({"key": "ident"}, "key names the column 'ident', which does not exist"),
        ({"latest_by": "day"}, "Add a key"),
        ({"event_time": "id"}, "must be a date or a timestamp"),
        ({"extract": "whole"}, "'incremental', 'full' or 'events'"),
        ({"files": "{day}.csv"}, "one {date}"),
        ({"files": "{date:%Q}.csv"}, "is made of %Y"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"schedule": {"evry": "day"}}, "Did you mean 'every'?"),
        ({"schedule": {"every": "day", "exceptions": ["Sat"]}}, "'saturday'"),
        ({"control": {"fields": ["records"]}}, "give either sidecar"),
        ({"control": {"sidecar": ".ctl", "fields": ["total"]}}, "total_of"),
        ({"control": {"sidecar": ".ctl", "fields": ["first_key"]}}, "need a key"),
        ({"nulls": "NA"}, "'nulls'"),
        ({"decimal": "comma"}, "'decimal'"),
        ({"date_order": "DMY"}, "'dmy'"),
        ({"date_format": "YYYY-MM-DD"}, "has a year"),
        ({"date_format": "%Y %I:%M"}, "%p"),
        ({"time_zone": "Berlin"}, "not a time zone"),
    ],
)
def test_a_wrong_setting_is_explained(manifest, settings, words):
    assert words in mistake(manifest, settings)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"column": {"data_type": "decimal"}}, "decimal(p, s)"),
        ({"column": {"data_type": None}}, "Use varchar"),
        ({"column": {"name": "_id"}}, "needs a plain name"),
        ({"meta": {"persnal": True}}, "Did you mean 'personal'?"),
        ({"meta": {"aliases": ["DAY"]}}, "names both"),
        ({"meta": {"added_in": 2}}, "older_versions"),
    ],
)
def test_a_wrong_column_is_explained(manifest, change, words):
    assert words in mistake(manifest, **change)


def test_a_broken_contract_fails_the_build_and_loses_nothing(tmp_path):
    project = Project.empty(tmp_path)
    project.add_feed("a", COLUMNS)
    project.deliver("a/2024-01-01.csv", "id,day\n1,2024-01-01\n")
    project.build()

    project.deliver("a/2024-01-02.csv", "id,day\n2,2024-01-02\n")
    project.add_feed("b", {"id": ("integer", rule("relationships", to="ref('stg_a')", field="id"))})
    output = project.build(expect=1).output
    assert "Contract 'b' in models/b.yml" in output
    assert "-- depends_on: {{ ref('stg_a') }}" in output
    assert "Contract 'b'" in project.weir("status", expect=1).output
    assert project.rows("select outcome from audit.runs order by run_number") == [("published",), ("failed",)]

    for text in ("sources: [", "models: [{name: stg_b, data_tests: [weir.no_such_test]}]"):
        project.write("models/b.yml", text)
        assert project.build(expect=None).code

    project.add_feed("b", {"id": "integer"})
    project.build()
    assert project.published("select count(*) from a") == [(2,)]


@pytest.mark.parametrize(
    ("pattern", "name", "batch_date"),
    [
        ("a_{date}.csv", "A_2024-01-31.CSV.gz", "2024-01-31"),
        ("{date:%m-%d-%Y}.csv", "01-31-2024.csv", "2024-01-31"),
        ("*/{date:%Y%m}_*.csv", "north/202402_b.csv", "2024-02-01"),
        ("f[1]+.csv", "f[1]+.csv", None),
    ],
)
def test_a_pattern_gives_the_batch_date(pattern, name, batch_date):
    found = match([pattern], name)
    assert isinstance(found, Match)
    assert (found.batch_date and str(found.batch_date)) == batch_date
    assert match([pattern], name + ".bak") is None


def test_a_null_marker_may_be_a_bare_number(manifest):
    graph = copy.deepcopy(manifest)
    graph["sources"]["source.trial.raw.a"]["config"]["meta"]["nulls"] = [-999, "NA"]
    assert load_contracts(graph)[0].settings.nulls == [-999, "NA"]


def test_a_contract_that_was_stored_without_rules_still_loads():
    columns = [{"name": "id", "data_type": "integer", "settings": {"personal": True}}]
    stored = {"feed": "a", "file": "a.yml", "settings": {"files": ["*"]}, "columns": columns, "relations": {}}
    contract = Contract.model_validate_json(json.dumps(stored))
    assert (contract.has_personal_columns, contract.rules) == (True, [])
