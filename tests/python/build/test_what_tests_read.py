"""In a build, a test skips only the rows that it has itself passed, as it now stands."""

import pytest

from harness import Project, rule

FACT = """
    {{ weir.incremental_by_date('day', rows='stg_a') }}
    select id, nullif(amount, 0) as amount, day from {{ ref('stg_a') }} where {{ weir.is_pending('day') }}
"""
COLUMNS = {"id": "integer", "amount": "integer", "day": "date"}


@pytest.fixture
def project(tmp_path):
    project = Project.empty(tmp_path)
    project.add_feed("a", COLUMNS)
    project.write("models/fact.sql", FACT)
    project.deliver("a/2024-01-01.csv", "id,amount,day\n1,50,2024-01-01\n2,0,2024-01-01\n3,0,2024-01-01\n")
    return project


def test_a_new_or_edited_test_reads_all_and_so_does_one_whose_other_parent_changed(project):
    project.write("seeds/limits.csv", "most\n100\n")
    project.write("macros/margin.sql", "{% macro margin() %}0{% endmacro %}")
    project.build()
    test = "select * from {{ ref('fact') }}, {{ ref('limits') }} where {{ weir.is_unverified('fact') }} and amount > "
    project.write("tests/small.sql", test + "10")
    assert "Failure in test small" in project.build(expect=1).output

    project.write("tests/small.sql", test + "most - {{ margin() if execute }}")
    for path, good, bad in [("macros/margin.sql", "}0{", "}90{"), ("seeds/limits.csv", "100", "10")]:
        project.build()
        project.edit(path, good, bad)
        assert "Failure in test small" in project.build(expect=1).output
        project.edit(path, bad, good)


def test_error_if_counts_every_row(project):
    test = {"not_null": {"config": {"error_if": ">2", "warn_if": ">2"}}}
    project.write(
        "models/fact.yml", {"models": [{"name": "fact", "columns": [{"name": "amount", "data_tests": [test]}]}]}
    )
    project.build()
    project.deliver("a/2024-01-02.csv", "id,amount,day\n4,0,2024-01-02\n")
    assert "Got 3 results" in project.build(expect=1).output


def test_a_reference_is_tested_in_full_when_the_other_table_changes(project):
    project.write("seeds/known.csv", "id\n1\n2\n3\n")
    column = {"name": "id", "data_tests": [rule("relationships", to="ref('known')", field="id")]}
    project.write("models/fact.yml", {"models": [{"name": "fact", "columns": [column]}]})
    project.build()
    project.write("seeds/known.csv", "id\n1\n2\n")
    assert "Failure in test relationships_fact_id" in project.build(expect=1).output


def test_a_row_rule_that_reads_the_clock_or_a_table_is_refused(project):
    project.write(
        "macros/past.sql",
        "{% test past(model) %}{{ weir.row_rule(model, \"day < '\" ~ run_started_at ~ \"'\", '') }}{% endtest %}",
    )
    cases = {
        "reads localtimestamp": rule("weir.holds", expression="day <= localtimestamp"),
        "reads current_timestamp": rule("weir.holds", expression="day <= {{ dbt.current_timestamp() }}"),
        "reads run_started_at": "past",
        "reads current_date": {
            "weir.holds": {"arguments": {"expression": "id > 0"}, "config": {"where": "day < current_date"}}
        },
        "reads a table": rule("weir.holds", expression="id in (select id from main.fact)"),
    }
    for words, test in cases.items():
        project.add_feed("a", COLUMNS, [test])
        output = project.build(expect=1).output
        assert words in output
        assert "weir.near_batch_date" in output or "relationships" in output

    project.add_feed("a", COLUMNS, [rule("weir.holds", expression="cast(id as varchar) <> 'now()'")])
    project.build()


def test_a_lost_row_fails_the_build_with_no_test_file(project):
    project.add_feed("a", COLUMNS, key="id")
    project.deliver("a/2024-01-02.csv", "id,amount,day\n1,5,2024-01-01\n")
    project.build()
    assert project.rows("select rows_accepted, rows_replaced from audit.deliveries order by path") == [(2, 1), (1, 0)]
    with project.connect() as connection:
        connection.execute("delete from screened_a where id = 2")
    assert "Some rows of a are not accounted for" in project.build(expect=1).output
    assert project.rows("select rows_accepted, rows_replaced from audit.deliveries order by path") == [(1, 1), (1, 0)]
    project.write("tests/counted.sql", "{{ weir.unaccounted_deliveries(['a']) }}")
    assert "Failure in test counted" in project.dbt("test", expect=1).output
    assert "No table changed" in project.build("--full-refresh").output


def test_a_test_reads_all_when_a_looked_up_table_changes_in_a_column_that_the_model_ignores(project):
    project.write("seeds/kinds.csv", "id,name,most\n1,one,100\n")
    project.edit("models/fact.sql", "where", "left join {{ ref('kinds') }} using (id) where")
    joined = "select * from {{ ref('fact') }} join {{ ref('kinds') }} using (id)"
    project.write("tests/small.sql", joined + " where {{ weir.is_unverified('fact') }} and amount > most")
    project.build()
    project.edit("seeds/kinds.csv", "100", "10")
    assert "Failure in test small" in project.build(expect=1).output
