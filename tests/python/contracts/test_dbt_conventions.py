"""What dbt and other tools allow in a project is followed, or else explained."""

import copy
import json

import pytest
from click.testing import CliRunner

from harness import Project, rule
from weir.cli import main
from weir.contracts import Rule, load_contracts
from weir.contracts.arguments import check_arguments
from weir.errors import WeirError
from weir.scaffold.new_feed import check_name

pytestmark = pytest.mark.xdist_group("dbt_conventions")

COLUMNS = {
    "id": ("integer", {"meta": {"label": "Id", "dimension": {"hidden": True}, "metabase.semantic_type": "type/PK"}}),
    "land": ("varchar", rule("accepted_values", values=["Cote d''Ivoire", "Togo"])),
    "seen": ("timestamp", rule("weir.in_range", min="2024-03-01T00:00:00+02:00", below="2024-03-02 00:00-0530")),
    "born": "date",
    "opens": "time",
}
ROWS = """\
    id,land,seen,born,opens
    1,Cote d'Ivoire,2024-02-29T22:00:00Z,,
    2,Cote d''Ivoire,2024-03-02 05:29:59,,
    3,Togo,2024-02-29 21:59:59,,
    4,Togo,2024-03-02 05:30:00,,
    ,Togo,,,
    6,Togo,+010000-01-01T00:00:00+00:00,+000000-12-31,24:00:00
    7,Togo,,-000221-09-04,-00:00:00.001
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("conventions"))
    tests = [rule("not_null", column_name="id"), rule("weir.max_reject_ratio", ratio=1)]
    project.add_feed("a", COLUMNS, tests, files="*.csv", dagster={"group": "shop"})
    project.deliver("a/a.csv", ROWS)
    project.write("models/lands.sql", "{{ config(materialized='ephemeral') }} select 'Togo' as land")
    project.build()
    return project


@pytest.fixture
def graph(project):
    manifest = json.loads((project.root / "target/manifest.json").read_text())
    return {"nodes": manifest["nodes"], "sources": manifest["sources"]}


def mistake(graph):
    with pytest.raises(WeirError) as error:
        load_contracts(graph)
    return str(error.value)


def a_test(graph, kind):
    return next(node for node in graph["nodes"].values() if node.get("test_metadata", {}).get("name") == kind)


def test_offsets_quotes_and_a_column_named_on_the_model_mean_what_they_do_in_dbt(project):
    assert project.published("select id, land from a") == [(1, "Cote d'Ivoire")]
    assert project.rows("select record_number, rule, column_name from audit.quarantine order by all") == [
        (2, "allowed_values", "land"),
        (3, "range", "seen"),
        (4, "range", "seen"),
        (5, "presence", "id"),
        (6, "format", "born"),
        (6, "format", "opens"),
        (6, "format", "seen"),
        (7, "format", "born"),
        (7, "format", "opens"),
    ]


def test_check_prints_no_python_warning(project):
    assert "Warning" not in project.weir("check", "a", project.home / "inbox/a/a.csv", expect=1).output


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("Personal", "unknown key 'Personal'"),
        ("is_personal", "Did you mean 'personal'?"),
        ("timezone", "Did you mean 'time_zone'?"),
        ("alias", "Did you mean 'aliases'?"),
        ("key", "a setting of the feed"),
    ],
)
def test_a_slip_in_a_columns_meta_is_not_taken_for_another_tools_key(graph, key, words):
    graph["nodes"]["model.trial.stg_a"]["columns"]["id"]["config"]["meta"][key] = True
    assert words in mistake(graph)


@pytest.mark.parametrize("meta", [{"primary_key": "id"}, {"shedule": {"every": "day"}}])
def test_an_unknown_setting_of_a_feed_still_stops_the_build(graph, meta):
    graph["sources"]["source.trial.raw.a"]["config"]["meta"] |= meta
    assert "unknown key" in mistake(graph)


def test_a_lone_quote_in_an_allowed_value_is_explained(graph):
    a_test(graph, "accepted_values")["test_metadata"]["kwargs"]["values"] = ["it's"]
    assert "Write the quote in it's twice" in mistake(graph)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"min": "08:00:00+02:00"}, "Only a timestamp may have an offset"),
        ({"min": "2024-03-01 08:00 Europe/Oslo"}, "Only a timestamp may have an offset"),
        ({"min": "2024-03-01T08:00:00-05:00", "max": "2024-03-01T12:00:00Z"}, "min is above max"),
    ],
)
def test_a_bound_whose_zone_cannot_count_is_explained(arguments, words):
    with pytest.raises(WeirError, match=words):
        check_arguments(Rule("weir.in_range", "seen", arguments))


def test_an_ephemeral_model_cannot_be_referred_to(graph):
    test = a_test(graph, "not_null")
    test["test_metadata"]["name"] = "relationships"
    test["depends_on"]["nodes"].append("model.trial.lands")
    assert "lands is ephemeral, so screening has no table" in mistake(graph)


def test_an_ephemeral_model_cannot_be_published(graph):
    graph["nodes"]["model.trial.lands"]["config"]["meta"]["publish"] = True
    assert "models/lands.sql is ephemeral, so it has no table to publish" in mistake(graph)


def test_two_published_tables_cannot_have_one_name(graph):
    twin = graph["nodes"]["twin"] = copy.deepcopy(graph["nodes"]["model.trial.a"])
    twin |= {"alias": "A", "original_file_path": "models/twin.sql"}
    assert "models/twin.sql would be published as a, and so is models/a.sql" in mistake(graph)

    twin["alias"] = "quality_drift"
    assert load_contracts(graph)
    graph["nodes"]["model.trial.lands"]["config"]["meta"]["weir_role"] = "profile"
    assert "one of weir's own tables" in mistake(graph)


@pytest.mark.parametrize("feed", ["quality_drift", "quality_scorecard"])
def test_a_new_feed_cannot_take_the_name_of_a_table_of_weirs(tmp_path, feed):
    with pytest.raises(WeirError, match="Choose another name"):
        check_name(tmp_path, feed)


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("add f . --encoding cp1252 --encoding=utf-8", "--encoding"),
        ("run -t dev --target prod", "--target"),
        ("contract export --out a --out b", "--out"),
    ],
)
def test_an_option_that_takes_one_value_is_refused_a_second(line, option):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 2
    assert f"{option} takes one value, and was given 2 times" in result.output


def test_a_repeatable_option_may_repeat():
    assert CliRunner().invoke(main, ["add", "--key", "a", "--key", "b", "--help"]).exit_code == 0
