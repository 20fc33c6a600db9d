"""Dimensions of ordinary dbt snapshots, and what a dimension or a lookup refuses."""

import pytest

from harness import Project

pytestmark = pytest.mark.xdist_group("star_sources")

TABLE = "{{ config(materialized='table') }}"
SNAPSHOTS = {
    "plain": {"hard_deletes": "invalidate"},
    "marked": {
        "hard_deletes": "new_record",
        "dbt_valid_to_current": "timestamp '9999-12-31'",
        "snapshot_meta_column_names": {"dbt_valid_to": "ends", "dbt_is_deleted": "gone"},
    },
}
MODELS = {
    "rows": "from (values ('7', 'a', 1, date '2024-01-01'), ('007', 'a', 2, date '2024-01-02')) t (id, town, n, since)",
    "twice": "from {{ ref('rows') }} union all select id, 'b', n, since from {{ ref('rows') }}",
    "timeless": "select id, town, if(n = 1, since, null) as since from {{ ref('rows') }}",
    "fleeting": "{{ config(materialized='ephemeral') }} from {{ ref('rows') }}",
    "dim_rows": "{{ weir.dimension(ref('rows'), key='id', changed_at='since', surrogate='sk', unknown={'town': \"Who's\"}) }}",
}
ROWS = "dimension(ref('rows'), key='id', changed_at='since', "
LOOKUP = "lookup('dim_rows', 'd', at='r.since', on="
MISTAKES = {
    "dimension('towns', types={'nmae': 1})": "types names 'nmae', but towns has no such column. It has: id, name, since",
    "dimension('towns', types={'name': 4})": "The types are 0, 1, 2, 3 and 6",
    "dimension('towns', types={'id': 1})": "not among the columns that describe a member",
    "dimension('towns', types=['name'])": "types must give each column's type",
    "dimension('towns', columns=['town'])": "columns names 'town'",
    "dimension('towns', columns={'name': 1})": "columns must be the name of a column, or a list",
    "dimension('towns', changed_at='since')": "towns has one row for each id",
    "dimension('towns', surrogate='Name')": "two columns named name",
    "dimension('prices')": "take since out of key, and make it latest_by",
    "dimension(3)": "takes a feed's name",
    "dimension(ref('rows'))": "cannot tell the members of rows",
    "dimension(ref('rows'), key='id', changed_at='n')": "changed_at must be one date or timestamp",
    ROWS + "unknown={'n': 'none'})": "unknown cannot label n",
    ROWS + "no_member='None')": "no_member must give labels by column",
    "dimension(ref('twice'), key='id', changed_at='since')": "twice has two rows for one id at one time",
    "dimension(ref('timeless'), key='id', changed_at='since')": "or a row with no key or no time",
    "dimension(ref('fleeting'), key='id', changed_at='since')": "fleeting is ephemeral",
    LOOKUP + "{'town': 'r.town'})": "A lookup would multiply rows: dim_rows has two versions at one time for one town",
    LOOKUP + "{'id': 'r.n'})": "Cannot compare values of type",
    LOOKUP + "{'code': 'r.id'})": "on names 'code', but dim_rows has no such column",
    "lookup('rows', 'd', on={'id': 'r.id'}, at='r.since')": "rows has no column version_number",
    LOOKUP + "'r.id') if execute": "Write a lookup as",
    "or_placeholder('sk') if execute": "takes a lookup's role",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("sources"))
    columns = {"id": "integer", "name": "varchar", "since": "date"}
    project.add_feed("towns", columns, key="id")
    project.add_feed("prices", columns, key=["id", "since"], deleted_when="name is null")
    for name, sql in MODELS.items():
        project.write(f"models/{name}.sql", sql)
    for number, call in enumerate(MISTAKES):
        start = "select 1 from {{ ref('rows') }} as r " if call.startswith("lookup") else ""
        project.write(f"models/wrong_{number}.sql", f"{start}{{{{ weir.{call} }}}}")
    project.output = project.dbt("run", expect=1).output
    return project


@pytest.mark.parametrize(("number", "call"), list(enumerate(MISTAKES)))
def test_a_mistake_fails_its_model_and_says_what_is_wrong(project, number, call):
    said = project.output.partition(f"Failure in model wrong_{number} ")[2].partition("Failure in model")[0]
    assert MISTAKES[call] in said, project.output


def test_the_key_and_the_placeholders_can_be_named(project):
    assert project.rows("select sk, town from dim_rows where id is null order by sk") == [("-1", "Who's"), ("-2", None)]


def test_a_snapshot_gives_its_own_periods_and_a_member_that_returns_overlaps_none(tmp_path):
    project = Project.bare(tmp_path)
    for name, config in SNAPSHOTS.items():
        config = {"unique_key": "id", "strategy": "timestamp", "updated_at": "since"} | config
        project.write(
            f"snapshots/{name}.yml", {"snapshots": [{"name": name, "relation": "ref('now')", "config": config}]}
        )
        project.write(f"models/dim_{name}.sql", TABLE + f"{{{{ weir.dimension(ref('{name}'), columns='town') }}}}")
    for rows in (
        "(1, 'a', 1), (2, 'a', 1), (3, 'a', 1), (4, 'a', 1)",
        "(1, 'b', 2), (2, 'a', 2)",
        "(1, 'b', 2), (2, 'a', 2), (4, 'c', 1)",
    ):
        project.write(
            "models/now.sql",
            f"select id, town, make_timestamp(2024, 1, day, 0, 0, 0) as since from (values {rows}) t (id, town, day)",
        )
        project.build()
    for name in SNAPSHOTS:
        when = "case when {0} < '2024-02-01' then day({0})::varchar when {0} is not null then 'deletion' end"
        query = f"select id, town, {when.format('valid_from')}, {when.format('valid_to')} from dim_{name} where id > 0"
        assert project.rows(query + " order by id, version_number") == [
            (1, "a", "1", "2"),
            (1, "b", "2", None),
            (2, "a", "1", None),
            (3, "a", "1", "deletion"),
            (4, "a", "1", "deletion"),
            (4, "c", "deletion", None),
        ], name
