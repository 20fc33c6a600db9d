"""`weir contract export` and `import`."""

import json
import shutil
from importlib import resources

import jsonschema
import pytest
import yaml

from harness import REPOSITORY, Project, rule
from weir.contracts import Rule
from weir.contracts.loading import checked_contract
from weir.contracts.odcs import documents, vetting, vocabulary
from weir.contracts.odcs.diff import diff

VERDICTS = [
    "select * exclude (delivery_id, landed_at) from audit.deliveries",
    "select * exclude (delivery_id) from audit.quarantine",
    "select * exclude (delivery_id) from audit.warnings",
    "select * from audit.rules",
]

FOREIGN = """
    apiVersion: v3.1.0
    kind: DataContract
    id: orders
    version: 1.1.0
    status: active
    slaProperties: [{property: latency, value: 4}]
    schema:
      - name: Web Orders
        description: "{{ 1 / 0 }} orders"
        quality:
          - {type: sql, name: few_refunds, query: select 1, mustBe: 0}
          - {engine: dbt, type: custom, implementation: {test: weir.holds, arguments: {expression: "error('x')"}}}
          - {engine: dbt, type: custom, implementation: {test: weir.max_reject_ratio, arguments: {ratio: 1}}}
        properties:
          - {name: Order, physicalName: "{{ 1 / 0 }}", logicalType: integer, primaryKey: true}
          - {name: code, physicalType: VARCHAR(3), logicalTypeOptions: {pattern: "[0-9]"}, description: "{% oops %}"}
          - {name: total, logicalType: number, logicalTypeOptions: {minimum: 0, multipleOf: 5}}
          - name: country
            logicalType: string
            relationships: [{to: countries.name}]
            logicalTypeOptions: {pattern: "(?!x)"}
            quality:
              - {metric: invalidValues, mustBe: 0, arguments: {validValues: ["Côte d'Ivoire", "{{ 1 / 0 }}"]}}
          - name: buyer
            logicalType: object
            classification: restricted
            properties: [{name: email, logicalType: string}]
"""


def assert_follows_the_standard(file):
    schema = json.loads(resources.files("open_data_contract_standard").joinpath("schema.json").read_bytes())
    jsonschema.Draft201909Validator(schema).validate(yaml.safe_load(file.read_text()))


def changes(old, new):
    return list(diff(documents.read(old)[0], documents.read(new)[0]))


def test_export_then_import_gives_the_same_verdicts_on_the_sample(tmp_path):
    retail, copy = Project.retail(tmp_path / "retail", with_sample=True), Project.empty(tmp_path / "copy")
    retail.weir("contract", "export", "--out", tmp_path / "odcs")
    files = sorted((tmp_path / "odcs").iterdir())
    assert len(files) == len(list((REPOSITORY / "sample/inbox").iterdir()))
    for file in files:
        assert_follows_the_standard(file)
        assert (
            changes(next(retail.root.glob(f"models/staging/**/{file.name.replace('.odcs.yaml', '.yml')}")), file) == []
        )

    output = copy.weir("contract", "import", *files).output
    assert "Not carried over" not in output
    assert "birth_date < updated_at" in output
    shutil.copytree(retail.home / "inbox", copy.home / "inbox")
    retail.dbt("run", "--select", "path:models/staging")
    copy.build()
    for query in VERDICTS:
        assert copy.rows(f"{query} order by all") == retail.rows(f"{query} order by all") != []


def test_rules_with_no_field_of_the_standard_survive_the_round_trip(tmp_path):
    project, copy = Project.empty(tmp_path / "one"), Project.empty(tmp_path / "two")
    columns = {
        "a": ("varchar", rule("not_null", "warn"), rule("weir.has_length", min=1), rule("weir.has_length", min=2)),
        "b": (
            "integer",
            {"not_null": {"config": {"where": "a = 'x'"}}},
            rule("accepted_values", values=[1], quote=False),
        ),
        "c": ("date", rule("weir.in_range", min="2020-01-01"), {"meta": {"aliases": ["{{ '{' }}{ c"]}}),
        "d": ("varchar", rule("weir.fits_pattern", pattern="a|b"), rule("weir.max_null_ratio", ratio=0.07)),
    }
    tests = [rule("weir.row_count", min=1, max=9), rule("weir.holds", expression="length(a) > b")]
    project.add_feed("odd", columns, tests, control={"trailer": "END", "fields": ["records"]})
    exported = project.write("odd.yaml", project.weir("contract", "export").output)
    assert_follows_the_standard(exported)
    assert "length(a) > b" in copy.weir("contract", "import", exported, "--trust").output
    assert changes(project.root / "models/odd.yml", copy.root / "models/staging/odd/odd.yml") == []
    assert "already defines" in copy.weir("contract", "import", exported, expect=1).output


def test_a_foreign_contract_stays_text_and_what_is_lost_is_listed(tmp_path):
    project = Project.empty(tmp_path)
    lost = project.weir("contract", "import", project.write("theirs.yaml", FOREIGN)).output.split("Not carried over")[1]
    for words in (
        "slaProperties",
        "few_refunds",
        "multipleOf",
        "error('x')",
        "stg_countries",
        "(?!x)",
        "decimal(38, 9)",
    ):
        assert words in lost
    rows = ["1,a1b,5,Côte d'Ivoire,e", "2,1,5,{{ 1 / 0 }},e", "3,abc,5,,e", "4,1234,-5,Côte,e"]
    project.deliver("web_orders/any.csv", "\n".join(["{{ 1 / 0 }},code,total,country,buyer.email", *rows]))
    project.build()
    assert project.rows("select record_number, rule, column_name from audit.quarantine order by all") == [
        (3, "format", "code"),
        (4, "format", "country"),
        (4, "length", "code"),
        (4, "range", "total"),
    ]
    assert project.published("select * from web_orders order by 1") == [
        (1, "a1b", 5, "Côte d'Ivoire"),
        (2, "1", 5, "{{ 1 / 0 }}"),
    ]


@pytest.mark.parametrize(
    ("test", "arguments", "is_data"),
    [
        ("weir.holds", {"expression": "a <= 2 * (n + 1) or not (a in ('x', 'y z')) and \"select\" is null"}, True),
        *[
            ("weir.holds", {"expression": expression}, False)
            for expression in ("n(1)", "n > 1) or (true", "n > 1 -- ", "n > 1; a", "(select a)", "a = '{{ 1 }}'", "b")
        ],
        ("weir.near_batch_date", {"days": "3 or true"}, False),
        ("weir.in_range", {"min": "{{ 1 }}"}, False),
        ("weir.fits_pattern", {"pattern": "env_var('HOME')"}, False),
        ("accepted_values", {"values": ["1) or (true"], "quote": False}, False),
        ("relationships", {"to": "ref('a') ~ ref('b')", "field": "a"}, False),
        ("relationships", {"to": "ref('a')", "field": "error('a')"}, False),
        ("weir.value_anomaly", {"entity": "a", "measure": "mean", "z": 3}, True),
        ("weir.missing_segment", {"retired": ["{{ 1 }}"]}, False),
        ("weir.no_feature_determines_label", {"label": "error('a')"}, False),
        ("someone.elses", {}, False),
    ],
)
def test_only_plain_rules_are_imported_without_trust(test, arguments, is_data):
    types = {"a": "varchar", "n": "integer", "select": "varchar"}
    contract = checked_contract("t", "t.yml", {"files": "*"}, [{"name": n, "data_type": t} for n, t in types.items()])
    assert vetting.is_data(Rule(test, "n", arguments), contract) is is_data


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("^a+$", "a+"), ("^(?:a|b)$", "a|b"), ("^(?:a)|(?:b)$", None), ("^a|b$", None), (r"^a\$", None)],
)
def test_a_pattern_keeps_its_meaning(theirs, ours):
    assert vocabulary.whole(theirs) == (ours or f"(?s:.*)(?:{theirs})(?s:.*)")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: [", "not valid YAML"),
        ("dataContractSpecification: 1.1.0", "neither ODCS"),
        ("apiVersion: v3.1.0\nschema: 7", "at schema"),
        ("apiVersion: v3.1.0", "describes no table"),
        ("apiVersion: v3.1.0\nschema: [{name: t}]", "lists no columns"),
        ("sources: [1]", "not laid out"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(tmp_path, text, words):
    project = Project.empty(tmp_path)
    assert words in project.weir("contract", "import", project.write("bad.yaml", text), expect=1).output
    assert not (tmp_path / "models").exists()


def test_a_severity_that_is_left_unset_is_the_one_that_a_build_uses(tmp_path):
    project = Project.empty(tmp_path)
    project.add_monitored_feed("a", {"n": ("integer", "weir.scale_shift", "weir.drift")})
    exported = project.write("a.yaml", project.weir("contract", "export").output)
    severities = {rule.test: rule.severity for rule in documents.read(exported)[0][0].rules}
    assert severities == {"weir.scale_shift": "error", "weir.drift": "warn"}
    assert changes(project.root / "models/a.yml", exported) == []


def test_a_rule_with_a_mistake_is_listed_and_left_out_even_with_trust(tmp_path):
    project = Project.empty(tmp_path)
    theirs = FOREIGN.replace("{ratio: 1}", "{ratoi: 1}").replace("weir.holds", "weir.in_range")
    output = project.weir("contract", "import", project.write("theirs.yaml", theirs), "--trust").output
    assert "Did you mean 'ratio'?" in output.split("Not carried over")[1]
    assert "ratoi" not in (tmp_path / "models/staging/web_orders/web_orders.yml").read_text()


@pytest.mark.parametrize(
    ("condition", "options", "is_carried"),
    [("op = 'D'", [], True), ("lower(op) = 'd'", [], False), ("lower(op) = 'd'", ["--trust"], True)],
)
def test_deleted_when_is_imported_like_a_rule_that_holds_sql(tmp_path, condition, options, is_carried):
    theirs, ours = Project.empty(tmp_path / "theirs"), Project.empty(tmp_path / "ours")
    limited = [{"files": ["a*"], "encoding": "utf-8", "sheet": None}]
    settings = {"key": "id", "deleted_when": condition, "for_files": limited, "renamed_from": "b"}
    theirs.add_feed("a", {"id": "integer", "op": "varchar"}, **settings)
    exported = theirs.write("a.yaml", theirs.weir("contract", "export").output)
    output = ours.weir("contract", "import", exported, *options).output
    assert condition in output.split("Not carried over")[not is_carried]
    imported = documents.read(ours.root / "models/staging/a/a.yml")[0][0].settings.written()
    assert (imported.get("deleted_when"), imported["for_files"]) == (condition if is_carried else None, limited)
    assert "renamed_from" not in imported
