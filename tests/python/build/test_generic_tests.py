"""The rules are dbt tests too. Let bad rows past the gate, and each must fail."""

import json

from harness import Project, rule


def test_each_rule_fails_as_a_test_once_the_gate_is_bypassed(tmp_path):
    project = Project.empty(tmp_path)
    columns = {
        "number": ("integer", rule("weir.in_range", above=0, below=10), rule("weir.max_null_ratio", ratio=0)),
        "code": ("varchar", rule("weir.has_length", max=2), rule("weir.fits_pattern", pattern="[A-Z']+")),
        "day": ("date", rule("weir.near_batch_date", days=1)),
    }
    table_rules = [
        rule("weir.holds", expression="number < 5"),
        rule("weir.max_reject_ratio", ratio=0),
        rule("weir.row_count", max=1),
    ]
    project.add_feed("a", columns, table_rules)
    project.deliver("a/2024-01-01.csv", "number,code,day\n1,A',2024-01-02\n")
    project.build()

    with project.connect() as connection:
        connection.execute("update screened_a set number = 10, code = 'ABc', day = '2024-01-03'")
        connection.execute("insert into screened_a by name select 1 as _delivery_id, 'malformed:' as _errors")
    project.dbt("test", expect=1)
    results = json.loads((project.root / "target/run_results.json").read_text())["results"]
    assert [result["failures"] for result in results if result["unique_id"].startswith("test.")] == [1] * 8


def test_a_build_tests_new_rows_until_they_pass_and_dbt_test_reads_all(tmp_path):
    project = Project.empty(tmp_path)
    project.add_feed("a", {"id": ("integer", "unique", "not_null"), "day": "date"}, event_time="day")
    fact = "{{ weir.incremental_by_date('day', rows='stg_a') }} select nullif(id, 3) as id, day from {{ ref('stg_a') }}"
    project.write("models/fact.sql", fact + " where {{ weir.is_pending('day') }}")
    project.write(
        "models/fact.yml", {"models": [{"name": "fact", "columns": [{"name": "id", "data_tests": ["not_null"]}]}]}
    )
    project.deliver("a/2024-01-01.csv", "id,day\n1,2024-01-01\n2,2024-01-01\n")
    project.build()

    project.deliver("a/2024-01-02.csv", "id,day\n1,2024-01-02\n")
    assert "Failure in test unique_stg_a_id" in project.build(expect=1).output
    project.deliver("a/2024-01-02.csv", "id,day\n3,2024-01-02\n")
    for _ in range(2):
        assert "Failure in test not_null_fact_id" in project.build(expect=1).output

    project.deliver("a/2024-01-02.csv", "id,day\n4,2024-01-02\n")
    project.build()
    project.deliver("a/2024-01-03.csv", "id,day\n5,2024-01-03\n")
    with project.connect() as connection:
        connection.execute("update fact set id = null where id = 2")
    project.build()
    assert "Failure in test not_null_fact_id" in project.dbt("test", expect=1).output
    assert "Failure in test not_null_fact_id" in project.build(expect=1).output


def test_a_rule_left_stale_in_the_parse_cache_fails_the_build(tmp_path):
    """A macro that answers differently while dbt parses stands in for the stale cache."""
    project = Project.empty(tmp_path)
    project.write("macros/limit.sql", "{% macro limit() %}{{ 5 if execute else 9 }}{% endmacro %}")
    test = "{% test small(model, column_name) %}{{ weir.row_rule(model, 'id < ' ~ limit(), 'no') }}{% endtest %}"
    project.write("macros/small.sql", test)
    project.add_feed("a", {"id": ("integer", "small")})
    assert "dbt build --no-partial-parse" in project.build(expect=1).output
