"""However dbt is started, a build finds its own home, harms no other, and says truly how it ended."""

import shutil

import pytest

from harness import Project

PLUGIN = {"type": "duckdb", "plugins": [{"module": "weir.plugin"}]}


@pytest.fixture
def project(tmp_path):
    project = Project.empty(tmp_path / "project")
    project.add_feed("a", {"id": "integer"})
    project.deliver("a/2024-01-01.csv", "id\n1\n")
    return project


def targets(project, **outputs):
    outputs = {"prod": {"path": "data/warehouse.duckdb"}} | outputs
    project.write("profiles.yml", {"weir": {"target": "prod", "outputs": {k: PLUGIN | v for k, v in outputs.items()}}})


def ids(project, home="data"):
    return [id for (id,) in project.rows("from a order by id", f"../{home}/published/marts.duckdb")]


def test_another_target_in_the_same_folder_or_database_is_refused(project):
    targets(project, dev={"path": "data/dev.duckdb"}, shared={"path": "data/warehouse.duckdb", "schema": "dev"})
    project.build()
    project.deliver("a/2024-01-02.csv", "id\n2\n")
    for target in ("dev", "shared"):
        assert "belongs to the target 'prod'" in project.build("--target", target, expect=1).output
        for command in (["run"], ["rollback"], ["discard", "a/2024-01-01.csv", "--reason", "x"]):
            assert "a folder of its own" in project.weir(*command, "--target", target, expect=1).output
    assert project.rows("select count(*) from raw._deliveries") == [(1,)]
    project.weir("status")
    project.build()
    assert ids(project) == [1, 2]

    project.weir("takeover", "--target", "shared")
    project.deliver("a/2024-01-03.csv", "id\n3\n")
    project.build("--target", "shared")
    project.weir("takeover")
    project.build()
    assert ids(project) == [1, 2, 3]


def test_a_lost_or_older_warehouse_is_refused_until_it_is_restored_or_taken_over(project):
    file = project.home / "warehouse.duckdb"
    project.build()
    older = file.read_bytes()
    project.deliver("a/2024-01-02.csv", "id\n2\n")
    project.build()
    project.weir("discard", "a/2024-01-01.csv", "--reason", "wrong")
    project.build()
    latest = file.read_bytes()

    file.write_bytes(older)
    project.weir("run", expect=1)
    file.unlink()
    output = project.weir("run", expect=1).output
    assert "Restore the latest backup" in output and "weir takeover" in output
    project.weir("status", expect=1)
    file.write_bytes(latest)
    project.build()
    assert ids(project) == [2]

    file.unlink()
    project.weir("takeover")
    project.build()
    assert ids(project) == [1, 2]


def test_a_build_from_another_folder_uses_the_home_of_the_project(project, tmp_path):
    elsewhere, options = Project(tmp_path), ("--project-dir", "project", "--profiles-dir", "project")
    elsewhere.build(*options)
    project.deliver("a/2024-01-02.csv", "id\n2\n")
    elsewhere.weir("run", *options)
    assert ids(project) == [1, 2]
    assert not elsewhere.home.exists()

    elsewhere.write("data/warehouse.duckdb", b"")
    assert "could mean" in elsewhere.build(*options, expect=2).output


def test_weir_follows_the_precedence_of_dbt(project, tmp_path):
    targets(project, dev={"path": "dev/warehouse.duckdb"})
    project.write("dev/inbox/a/2024-01-01.csv", "id\n9\n")
    elsewhere = Project(tmp_path)
    places = {"DBT_ENGINE_PROJECT_DIR": "project", "DBT_PROJECT_DIR": "nowhere", "DBT_ENGINE_PROFILES_DIR": "project"}
    elsewhere.environment = places | {"DBT_ENGINE_TARGET": "prod", "DBT_TARGET": "dev"}
    elsewhere.weir("run", "--target", "dev")
    assert ids(project, "dev") == [9]
    assert "No build has finished" in elsewhere.weir("status", expect=1).output
    elsewhere.weir("run")
    assert ids(project) == [1]


def test_weir_run_builds_for_a_source_and_a_new_checkout_and_tells_of_a_rollback(project, tmp_path):
    project.environment["WEIR_HOME"] = str(project.home)
    project.build()
    checkout = Project(
        shutil.copytree(project.root, tmp_path / "checkout", True, shutil.ignore_patterns("data", "target"))
    )
    checkout.environment = project.environment
    checkout.edit("models/a.sql", "select *", "select id * 10 as id")
    checkout.weir("run")
    assert ids(project) == [10]

    checkout.weir("rollback")
    assert "Readers see release 000001, after a rollback" in checkout.weir("run").output
    assert ids(project) == [1]

    project.write("models/other.yml", {"sources": [{"name": "other", "schema": "main", "tables": [{"name": "extra"}]}]})
    project.edit("models/a.sql", "select *", "select id from {{ source('other', 'extra') }} union all select id")
    for number in (5, 6):
        with project.connect() as connection:
            connection.execute(f"create or replace table extra as select {number} as id")
        project.weir("run")
        assert ids(project) == [1, number]

    reading = """{{ run_query('select id from extra')[0][0] if execute }}"""
    project.write("models/a.sql", f"{{{{ config(meta={{'publish': true}}) }}}} select {reading} as id")
    project.weir("run")
    assert "Running with dbt" in project.weir("run").output


def test_a_build_publishes_if_every_model_and_test_ran(project):
    given = [{"input": "ref('stg_a')", "rows": [{"id": 1}]}]
    unit_test = {"name": "ids_pass", "model": "a", "given": given, "expect": {"rows": [{"id": 1}]}}
    project.write("models/unit.yml", {"unit_tests": [unit_test]})
    project.write("tests/positive.sql", "select * from {{ ref('a') }} where id < 0")
    project.build("--select", "fqn:*")
    project.deliver("a/2024-01-02.csv", "id\n2\n")
    project.build("--exclude", "positive")
    assert ids(project) == [1]
    project.build("--exclude-resource-type", "unit_test")
    assert ids(project) == [1, 2]


def test_dbt_retry_fails_until_it_can_publish(project):
    project.write("tests/flaky.sql", "select * from {{ ref('a') }}, main.switch")
    project.build(expect=1)
    with project.connect() as connection:
        connection.execute("create table switch (up boolean)")
    project.dbt("retry")
    assert ids(project) == [1]

    project.deliver("a/2024-01-02.csv", "id\nx\n")
    project.build(expect=1)
    for _ in range(2):
        assert "is held" in project.dbt("retry", expect=1).output
    project.deliver("a/2024-01-02.csv", "id\n2\n")
    project.dbt("retry", expect=1)
    project.build()
    assert ids(project) == [1, 2]


def test_a_parse_error_is_a_failed_run_on_record(project):
    project.weir("run")
    project.write("models/broken.sql", "{{ ref('nothing') }}")
    project.weir("run", expect=2)
    assert "Readers still see release 000001" in project.weir("status", expect=1).output
    assert project.rows("select outcome from audit.runs order by run_number") == [("published",), ("failed",)]
    project.weir("report")
    (project.root / "models/broken.sql").unlink()
    project.weir("run")
    project.weir("status")
