"""What a build says and records about its release."""

import json
import shutil

import pytest

from harness import Project
from weir.state import runs
from weir.state.home import Home

PUBLISHED = "{{ config(materialized='view', meta={'publish': true}) }} "


@pytest.fixture
def project(tmp_path):
    project = Project.empty(tmp_path / "shop")
    project.write("models/a.sql", PUBLISHED + "select 1 as id, 2 as size, 'x' as email")
    project.write("models/b.sql", PUBLISHED + "select 1 as id")
    return project


def current(project):
    return json.loads((project.home / "published/current/manifest.json").read_text())


def test_what_is_removed_is_named_and_ids_never_restart(project):
    project.build()
    (project.root / "models/b.sql").unlink()
    project.edit("models/a.sql", "2 as size, ", "")
    personal = {"name": "email", "config": {"meta": {"personal": True}}}
    project.write("models/a.yml", {"models": [{"name": "a", "columns": [personal]}]})
    said = project.build().output
    assert "- the table b is removed\n- the column a.size is removed\n\n" in said and "with changes to a." in said
    for record in (current(project), runs.latest(Home(project.home / "warehouse.duckdb"))):
        assert (record["removed_tables"], record["removed_columns"]) == (["b"], ["a.size"])

    shutil.rmtree(project.home / "published")
    assert "Published release 000003" in project.build().output


def test_a_record_that_cannot_be_written_stops_the_build_before_it_publishes(project):
    project.write("data/audit", "A file where a folder is needed.")
    said = project.build(expect=1).output
    assert "Could not write this run's record" in said and "Nothing was published" in said
    (project.home / "audit").unlink()
    (project.home / "audit/.latest").mkdir(parents=True)
    assert "Could not write this run's record" in project.build(expect=1).output
    assert not (project.home / "published/current").exists()
    assert project.rows("select distinct outcome from audit.runs") == [("failed",)]


def test_a_kill_just_after_publishing_only_says_the_changes_again(project):
    project.add_feed("f", {"id": "integer"}, extract="full", key="id")
    project.deliver("f/2024-01-01.csv", "id\n" + "".join(f"{n}\n" for n in range(10)))
    project.build()
    project.deliver("f/2024-01-02.csv", "id\n" + "".join(f"{n}\n" for n in range(9)))
    dying = "import os\nfrom weir.build import changes\nfrom weir.plugin import Plugin\n"
    project.write("dying.py", dying + "changes.note_published = lambda *_: os._exit(9)\n")
    profiles = (project.root / "profiles.yml").read_text()
    project.edit("profiles.yml", "- module: weir.plugin", "- module: dying")
    project.edit("profiles.yml", "      plugins:", "      module_paths: [.]\n      plugins:")
    project.build(expect=9)
    assert current(project)["id"] == "000002"

    project.write("profiles.yml", profiles)
    said = project.build().output
    assert "- f: 1 deleted" in said and "Readers still see release 000002" in said
    assert project.published("select count(*) from f") == [(9,)]
    assert "deleted (" not in project.build().output
