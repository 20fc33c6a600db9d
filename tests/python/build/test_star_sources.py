"""Awkward sources of a dimension, and what a dimension or a lookup refuses. Each is a model of one run."""

import pytest
from test_dumps import LENIENT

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
    "terms": """from (values
        ('ended', date '2024-01-01', date '2024-01-03'), ('paused', '2024-01-01', '2024-01-03'),
        ('paused', '2024-01-05', '9999-12-31'), ('cut', '2024-01-01', '2024-01-09'), ('cut', '2024-01-02', null)
    ) t (id, valid_from, valid_to) select *, day(valid_from) * (id = 'cut')::int as fee""",
    "dim_terms": "{{ weir.dimension(ref('terms'), key='id', changed_at='valid_from', ended_at='valid_to') }}",
    "dim_beds": "{{ weir.dimension('beds') }}",
    "dim_staff": "{{ weir.dimension('staff') }}",
}
ROWS = "dimension(ref('rows'), key='id', changed_at='since', "
LOOKUP = "lookup('dim_rows', 'd', at='r.since', on="
MISTAKES = {
    "dimension('beds', types={'nmae': 1})": "types names 'nmae', but beds has no such column. It has: id, name",
    "dimension('beds', types={'name': 4})": "The types are 0, 1, 2, 3 and 6",
    "dimension('beds', types={'id': 1})": "not among the columns that describe a member",
    "dimension('beds', types=['name'])": "types must give each column's type",
    "dimension('beds', columns=['town'])": "columns names 'town'",
    "dimension('beds', columns={'name': 1})": "columns must be the name of a column, or a list",
    "dimension('towns', changed_at='since')": "set latest_by: since in its contract",
    "dimension('towns', key='name')": "towns has one row for each id",
    "dimension('towns')": "differ in since, and nothing puts them in order. Set latest_by",
    "dimension(ref('stg_towns'), key='id', changed_at='since')": "write weir.dimension('towns')",
    "dimension(ref('towns'), key='id', changed_at='since')": "write weir.dimension('towns')",
    "dimension('tariffs')": "take since out of key, and make it latest_by. Or, if each dump",
    "dimension(ref('terms'), key='id', changed_at='valid_from', columns=['fee'])": "give ended_at='valid_to'",
    "dimension(ref('terms'), key='id', changed_at='valid_to', ended_at='valid_from')": "valid_from is not after",
    ROWS + "ended_at='n')": "ended_at must be one date or timestamp",
    "lookup('dim_rows', 'd', at='r.n', on={'id': 'r.id'})": "at must be a date",
    "dimension('beds', surrogate='Name')": "two columns named name",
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
    project.add_feed("towns", columns, key="id", event_time="since")
    project.deliver("towns/2024-02-01.csv", "id,name,since\n1,b,2024-01-02\n1,a,2024-01-01\n")
    project.add_feed("tariffs", columns, key=["id", "since"], extract="full")
    project.add_feed("beds", columns, LENIENT, key="id", extract="full", files="{date:%Y%m%d_%H%M}.csv")
    for name, rows in {"01_2200": "1,x,", "02_0600": "1,y,\n2,y,", "02_2200": "1,z,"}.items():
        project.deliver(f"beds/202403{name}.csv", f"id,name,since\n{rows}\n")
    local = {"latest_by": "since", "time_zone": "America/Los_Angeles"}
    project.add_feed("staff", columns | {"since": "timestamp"}, LENIENT, key="id", extract="full", **local)
    for day, rows in {3: "1,a,2024-03-01\n2,a,2024-03-03 17:00:00\n3,a,2024-03-01", 4: "1,b,2024-03-02"}.items():
        project.deliver(f"staff/2024-03-0{day}.csv", f"id,name,since\n{rows}\n")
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


def periods(project, dimension, column):
    """Each version, with the day and the hour of its start and its end."""
    times = "strftime(valid_from, '%d %H'), strftime(valid_to, '%d %H')"
    return project.rows(f"select id, {column}, {times} from {dimension} where id is not null order by id, valid_from")


def test_a_version_starts_at_the_time_in_its_files_name(project):
    assert periods(project, "dim_beds", "name") == [
        *[(1, "x", "01 22", "02 06"), (1, "y", "02 06", "02 22"), (1, "z", "02 22", None)],
        (2, "y", "02 06", "02 22"),
    ]


def test_a_member_that_the_next_dump_lacks_has_a_version_however_late_it_began(project):
    assert periods(project, "dim_staff", "name") == [
        *[(1, "a", "01 08", "02 08"), (1, "b", "02 08", None)],
        *[(2, "a", "04 01", "05 00"), (3, "a", "01 08", "04 00")],
    ]


def test_a_version_ends_at_its_own_end_or_where_the_next_starts(project):
    assert periods(project, "dim_terms", "is_current") == [
        *[("cut", False, "01 00", "02 00"), ("cut", True, "02 00", None), ("ended", False, "01 00", "03 00")],
        *[("paused", False, "01 00", "03 00"), ("paused", True, "05 00", None)],
    ]
