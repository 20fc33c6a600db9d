"""What a dimension or a lookup refuses. Each mistake is a model of one run."""

import pytest

from harness import Project

pytestmark = pytest.mark.xdist_group("star_sources")

MODELS = {
    "rows": "select *, date '2024-01-01' + n as since from (values ('7', 'a', 1), ('007', 'a', 2)) t (id, town, n)",
    "twice": "from {{ ref('rows') }} union all select id, 'b', n, since from {{ ref('rows') }}",
    "timeless": "select id, town, if(n = 1, since, null) as since from {{ ref('rows') }}",
    "fleeting": "{{ config(materialized='ephemeral') }} from {{ ref('rows') }}",
    "dim_rows": """{{ weir.dimension(
        ref('rows'), key='id', changed_at='since', surrogate='sk', unknown={'town': "Who's"}
    ) }}""",
    "dim_prices": "{{ weir.dimension('prices', key=['id', 'since']) }}",
}
ROWS = "dimension(ref('rows'), key='id', changed_at='since', "
LOOKUP = "lookup('dim_rows', 'd', at='r.since', on="
MISTAKES = {
    "dimension('towns', types={'nmae': 1})": "types names 'nmae', but towns has no such column. It has: id, name",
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
    LOOKUP + "{'town': 'r.town'})": "would multiply rows: dim_rows has two versions at one time for one town",
    LOOKUP + "{'id': 'r.n'})": "Cannot compare values of type",
    LOOKUP + "{'id': 'trim(id)'})": "but id may mean dim_rows's",
    LOOKUP + "{'id': 'd.id'})": "but d. may mean dim_rows's",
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
    project.deliver("prices/2024-02-01.csv", "id,name,since\n1,a,2024-01-01\n1,a,2024-01-02\n")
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


def test_a_date_can_be_part_of_a_members_key(project):
    assert project.rows("select day(since) from dim_prices where id = 1 and is_current order by 1") == [(1,), (2,)]
