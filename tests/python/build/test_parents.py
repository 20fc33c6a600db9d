"""A model that is built in parts equals its plain twin, whatever it reads and however it reads it."""

import re

import pytest

from harness import Project

pytestmark = pytest.mark.xdist_group("parents")

LINES, ORDERS = "{{ ref('stg_lines') }}", "{{ ref('stg_orders') }}"
JOINED = f"select l.id, l.day, o.status, l._built_in from {LINES} as l left join {ORDERS} as o on l.order_id = o.id"
VERSIONS = """
    select id as site_id, name, {{ weir.validity(['id'], 'since') }} from {{ ref('stg_sites') }}
"""
AT_SITE = f"select l.id, l.day, %s from {LINES} as l left join {{{{ ref('dim_site') }}}} as s on l.site_id = s.site_id"
OF_ORDER = f"select l.id, l.day, %s as x from {LINES} as l left join {ORDERS} as o on l.order_id = o.id"
DOUBLING = "update {{ this }} set amount = amount * 2"
# By name: its `rows`, its query, and whether weir should follow it date by date.
FACTS = {
    "second_feed": ("stg_lines", JOINED + " where PENDING(l.day)", True),
    "through_view": ("joined_view", "select * from {{ ref('joined_view') }} where PENDING(day)", True),
    "through_table": ("joined_table", "select * from {{ ref('joined_table') }} where PENDING(day)", True),
    "through_ephemeral": ("stg_lines", "select * from {{ ref('joined_ephemeral') }} where PENDING(day)", True),
    "ephemeral_rows": ("joined_ephemeral", "select * from {{ ref('joined_ephemeral') }} where PENDING(day)", False),
    "ranked_rows": ("ranked", "select * from {{ ref('ranked') }} where PENDING(day)", True),
    "scaled_rows": ("scaled", "select * from {{ ref('scaled') }} where PENDING(day)", True),
    "subquery": (
        "stg_lines",
        f"select id, day from {LINES} where PENDING(day) "
        f"and order_id in (from {ORDERS} select id where status = 'open')",
        True,
    ),
    "big_seed": (
        "stg_lines",
        f"select l.id, day, rate from {LINES} as l, {{{{ ref('rates') }}}} as r where r.id = 1",
        True,
    ),
    "outside_source": ("stg_lines", f"select id, day, n from {LINES}, {{{{ source('other', 'counter') }}}}", True),
    "outside_table": ("stg_lines", f"select id, day, n from {LINES}, main.counter where PENDING(day)", False),
    "version": (
        "stg_lines",
        AT_SITE % "s.name" + " and {{ weir.valid_at('s', 'l.shipped') }} where PENDING(day)",
        True,
    ),
    "version_end": ("stg_lines", AT_SITE % "s.valid_to" + " and {{ weir.valid_at('s', 'l.day') }}", True),
    "current": ("stg_lines", AT_SITE % "s.name" + " and s.is_current where PENDING(l.day)", True),
    "snapshot": ("snap", "select id, day, dbt_valid_to is null as is_last from {{ ref('snap') }}", True),
    "chained": ("stg_lines", OF_ORDER % "o.status.upper()", True),
    "pattern": ("stg_lines", OF_ORDER.replace("%s as x", "o.* like 'sta%'"), True),
    "function": ("stg_lines", f"select id, day, counted() as x from {LINES}", True),
    "hooked": ("stg_lines", f"{{{{ config(post_hook='{DOUBLING}') }}}} select id, day, amount from {LINES}", True),
    "header": (
        "stg_lines",
        f"{{{{ config(sql_header='set variable z = 5;') }}}} select id, day, getvariable('z') as z from {LINES}",
        True,
    ),
    "unfiltered": ("stg_lines", f"select id, day, amount from {LINES}", True),
    "daily": ("stg_lines", f"select day, sum(amount) as amount from {LINES} where PENDING(day) group by all", True),
    "running": (
        "stg_lines",
        f"select id, day, sum(amount) over (order by id) as n from {LINES} where PENDING(day)",
        False,
    ),
    "share": (
        "stg_lines",
        f"select day, amount / (select sum(amount) from {LINES}) as n from {LINES} where PENDING(day)",
        False,
    ),
    "top": ("stg_lines", f"select id, day from {LINES} where PENDING(day) order by amount desc limit 2", False),
    "other_date": ("stg_lines", f"select id, shipped as day from {LINES} where PENDING(day)", False),
    "other_filter": ("stg_lines", f"select id, day from {LINES} where PENDING(shipped)", False),
    "rejects": (
        "stg_lines",
        f"select id, day from {LINES} where PENDING(day) "
        f"union all select id, day from ({{{{ weir.quarantined_rows('lines') }}}})",
        False,
    ),
    "by_macro": (
        "stg_lines",
        f"select id, day, amount * {{{{ factor() }}}} as n from {LINES} where PENDING(day)",
        True,
    ),
    "started": (
        "stg_lines",
        f"select id, day, '{{{{ run_started_at }}}}' as moment from {LINES} where PENDING(day)",
        True,
    ),
}
HEADER = "id,order_id,site_id,day,shipped,amount\n"


def seed(project, rate):
    rows = "".join(f"{number},{rate},{'x' * 6000}\n" for number in range(1, 200))
    assert project.write("seeds/rates.csv", "id,rate,padding\n" + rows).stat().st_size > 2**20


def count_to(project, number):
    with project.connect() as connection:
        connection.execute(f"create or replace table counter as select {number} as n")
        connection.execute("create or replace macro counted() as (select max(n) from counter)")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("parents"))
    numbers = dict.fromkeys(("id", "order_id", "site_id"), "integer")
    lenient = [{"weir.max_reject_ratio": {"arguments": {"ratio": 1}}}]
    project.add_feed("lines", numbers | {"day": "date", "shipped": "date", "amount": "integer"}, lenient, key="id")
    project.add_feed("orders", {"id": "integer", "status": "varchar"}, key="id")
    project.add_feed("sites", {"id": "integer", "since": "timestamp", "name": "varchar"}, key=["id", "since"])
    project.write(
        "models/other.yml", {"sources": [{"name": "other", "schema": "main", "tables": [{"name": "counter"}]}]}
    )
    project.write("macros/factor.sql", "{% macro factor() %}{{ env_var('FACTOR', 2) if execute }}{% endmacro %}")
    project.write("macros/unused.sql", "{% macro unused() %}{% endmacro %}")
    project.write("models/dim_site.sql", "{{ config(materialized='table') }}" + VERSIONS)
    project.write(
        "models/ranked.sql", f"select id, day, rank() over (order by amount) as place, _built_in from {LINES}"
    )
    project.write("models/scaled.sql", f"select id, day, amount * 10 as amount, _built_in from {LINES}")
    check = {"unique_key": "id", "strategy": "check", "check_cols": ["amount"]}
    project.write(
        "snapshots/snap.yml", {"snapshots": [{"name": "snap", "relation": "ref('stg_lines')", "config": check}]}
    )
    for kind in ("view", "table", "ephemeral"):
        project.write(f"models/joined_{kind}.sql", f"{{{{ config(materialized='{kind}') }}}} {JOINED}")
    for name, (rows, sql, _) in FACTS.items():
        sql = re.sub(r"PENDING\((.*?)\)", r"{{ weir.is_pending('\1') }}", sql)
        project.write(f"models/f_{name}.sql", f"{{{{ weir.incremental_by_date('day', rows='{rows}') }}}} {sql}")
        project.write(f"models/twin_{name}.sql", "{{ config(materialized='table') }}" + sql)

    project.deliver("lines/2024-01-03.csv", HEADER + "1,1,1,2024-01-01,2024-01-09,10\n2,2,2,2024-01-02,2024-01-03,20\n")
    project.deliver("lines/2024-01-04.csv", HEADER + "3,3,1,2024-01-04,2024-01-04,30\n4,3,2,,,40\n")
    project.deliver("orders/2024-01-03.csv", "id,status\n1,open\n2,open\n3,open\n")
    project.deliver("sites/2024-01-03.csv", "id,since,name\n1,2024-01-01,Quay\n2,2024-01-01,Mill\n")
    seed(project, 1)
    count_to(project, 1)
    project.output = build(project)
    return project


def build(project, *options):
    output = project.build(*options).output
    with project.connect(read_only=True) as connection:
        for name in FACTS if not options else ():
            found, right = (connection.sql(f"from {kind}_{name} order by all").fetchall() for kind in ("f", "twin"))
            assert found == right, name
    return output


def rebuilt(project, name):
    [(run,)] = project.rows("select max(run_number) from audit.runs")
    return {
        part.removeprefix("date '2024-01-").strip("'") for part, built in project.parts(name).items() if built == run
    }


def test_a_build_says_which_models_it_cannot_follow(project):
    said = {name for name in FACTS if f"f_{name} is built whole whenever" in project.output}
    assert said == {name for name, (*_, is_followed) in FACTS.items() if not is_followed}


def test_a_corrected_order_a_new_version_and_an_edited_seed_reach_every_fact(project):
    project.deliver("orders/2024-01-05.csv", "id,status\n2,shipped\n")
    project.deliver("sites/2024-01-05.csv", "id,since,name\n1,2024-01-05,Wharf\n")
    seed(project, 2)
    count_to(project, 2)
    build(project)
    assert project.rows("select status from f_second_feed order by id") == [
        ("open",),
        ("shipped",),
        ("open",),
        ("open",),
    ]
    assert rebuilt(project, "f_second_feed") == rebuilt(project, "f_through_view") == {"02"}
    assert rebuilt(project, "f_version") == {"01"}
    assert rebuilt(project, "f_daily") == set()


def test_new_moved_and_rejected_lines_and_an_edited_ancestor(project):
    project.deliver("lines/2024-01-06.csv", HEADER + "1,1,1,2024-01-06,,5\n5,1,1,2024-01-06,,99\n6,1,1,2024-01-02,,x\n")
    project.edit("models/scaled.sql", "* 10", "* 100")
    project.environment["FACTOR"] = "3"
    build(project)
    assert rebuilt(project, "f_daily") == rebuilt(project, "f_unfiltered") == {"06"}


def test_a_row_that_comes_back_with_the_same_date_and_count(project):
    project.deliver("lines/2024-01-07.csv", HEADER + "2,2,2,2024-01-02,,21\n")
    project.deliver("lines/2024-01-08.csv", HEADER + "2,2,2,2024-01-02,,22\n")
    build(project, "--select", "+f_daily")
    project.weir("discard", "lines/2024-01-08.csv", "--reason", "wrong")
    build(project)
    assert project.rows("select amount from f_daily where day = '2024-01-02'") == [(21,)]


def test_a_change_that_is_undone_between_selected_builds_leaves_nothing_behind(project):
    project.deliver("orders/2024-01-09.csv", "id,status\n3,lost\n")
    build(project, "--select", "+stg_orders", "f_through_view")
    assert ("lost",) in project.rows("select status from f_through_view")
    project.weir("discard", "orders/2024-01-09.csv", "--reason", "wrong")
    project.edit("macros/unused.sql", "%}{%", "%}{# A comment. #}{%")
    build(project)
    assert rebuilt(project, "screened_lines") == rebuilt(project, "f_daily") == set()


def test_a_model_cannot_also_be_one_of_dbts_incremental_ones(project):
    project.edit("models/f_daily.sql", "select", "{{ config(materialized='incremental') }} select")
    assert "Remove materialized='incremental'" in project.build(expect=1).output
