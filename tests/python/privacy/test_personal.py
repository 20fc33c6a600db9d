"""Values made from a personal column stay out of published/, through real builds."""

from types import SimpleNamespace

import duckdb
import pytest

from harness import Project
from weir.publish.files.store import FileStore
from weir.publish.mart import Mart
from weir.publish.publisher import publish
from weir.publish.releases import list_releases, pin

pytestmark = pytest.mark.xdist_group("test_personal")

MANIFEST = "published/pins/study/manifest.json"
PUBLISHED = "{{ config(materialized='table', meta={'publish': true}) }}\n"
MARTS = {
    "loud": "{{ config(materialized='ephemeral') }} select id, upper(email) as shout, town "
    "from {{ ref('stg_people') }}",
    "contacts": PUBLISHED + "select id, shout as contact, right(shout, 7) as domain, town from {{ ref('loud') }}",
    "towns": PUBLISHED + "select town as email, count(email) as emails from {{ ref('stg_people') }} group by town",
    "history": PUBLISHED + "select id, email as was, dbt_scd_id, dbt_valid_to from {{ ref('snap_people') }}",
    "landed": PUBLISHED + "select id, mail, _malformed as text from {{ source('raw', 'people') }}",
}


def marks(model, **columns):
    listed = [{"name": name, "config": {"meta": {"personal": mark}}} for name, mark in columns.items()]
    return {"models": [{"name": model, "columns": listed}]}


def columns(project):
    return dict(
        project.published(
            "select table_name, list(column_name order by ordinal_position) from information_schema.columns group by 1"
        )
    )


def release_ids(project):
    return [release.id for release in list_releases(project.home / "published")]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    project, seen = Project.empty(tmp_path_factory.mktemp("personal")), SimpleNamespace()
    published = project.home / "published"

    def contract(**email):
        meta = {"meta": {"aliases": ["mail"], **email}}
        project.add_feed("people", {"id": "integer", "email": ("varchar", meta), "town": "varchar"}, key="id")

    contract()
    for name, sql in MARTS.items():
        project.write(f"models/{name}.sql", sql)
    config = {"unique_key": "email", "strategy": "check", "check_cols": "all"}
    snapshot = {"name": "snap_people", "relation": "ref('stg_people')", "config": config}
    project.write("snapshots/people.yml", {"snapshots": [snapshot]})
    project.write("models/contacts.yml", marks("contacts", domain=False))
    project.deliver("people/2026-01-01.csv", "id,mail,town\n1,ann@example,Leeds\n")
    project.build()
    seen.open_columns = columns(project)
    pin(published, "1", "study")
    project.deliver("people/2026-01-02.csv", "id,mail,town\n2,bob@example,York\n")
    project.build()

    contract(personal=True)
    seen.marked = project.build().output
    seen.columns, seen.releases = columns(project), release_ids(project)

    project.write("models/whole.sql", PUBLISHED + "select id, to_json(p) as blob from {{ ref('stg_people') }} as p")
    seen.doubtful = project.build(expect=1).output
    seen.doubtful_columns = columns(project)

    project.write("models/whole.yml", marks("whole", blob=True))
    seen.settled = project.build().output
    seen.project = project
    return seen


def test_columns_made_from_a_personal_one_are_withheld_and_no_others(story):
    assert story.open_columns["contacts"] == ["id", "contact", "domain", "town"]
    assert story.columns == {
        "people": ["id", "town"],
        "contacts": ["id", "domain", "town"],
        "towns": ["email", "emails"],
        "history": ["id", "dbt_valid_to"],
        "landed": ["id"],
    }


def test_the_summary_names_them_once(story):
    assert story.marked.count("Withheld as personal") == 1
    assert "contacts.contact (from stg_people.email)" in story.marked
    assert "Withheld as personal" not in story.settled


def test_a_column_that_cannot_be_traced_blocks_publishing_until_it_is_marked(story):
    assert "whole takes personal values, such as stg_people.email, into: blob." in story.doubtful
    assert "models/whole.sql" in story.doubtful
    assert "whole" not in story.doubtful_columns
    assert columns(story.project)["whole"] == ["id"]


def test_earlier_releases_that_hold_the_column_go_unless_pinned(story):
    assert story.releases == ["000001", "000003"]
    assert "Removed release 000002" in story.marked
    assert "Took out of the pin study, as it now counts as personal: contacts.contact" in story.marked
    assert "Took out" not in story.settled and "withdrawn" in (story.project.home / MANIFEST).read_text()


def test_a_pin_that_has_lost_a_column_is_verified_on_the_rest(story):
    said = story.project.weir("dataset", "verify", "study").output
    assert "'study' is verified" in said and "so not compared: contacts.contact on 20" in said


def test_no_file_under_published_holds_a_personal_value(story):
    files = list((story.project.home / "published").rglob("*.parquet"))
    rows = [row for file in files for row in story.project.rows(f"from '{file}'")]
    assert "Leeds" in str(rows) and "ann@" not in str(rows).lower()


@pytest.mark.parametrize(
    ("marks_now", "removed"),
    [
        ({"stg": ["born", "email"]}, ["000001"]),
        ({"stg": ["born"]}, []),
        ({"stg": ["born"], "a_new_model": ["phone"]}, []),
    ],
)
def test_a_release_with_a_column_that_has_gone_is_removed_if_a_mark_came_after_it(tmp_path, marks_now, removed):
    connection = duckdb.connect().execute("create table mart as select 1 as id, 'ann@example' as contact")
    store = FileStore(tmp_path, connection)
    publish(store, [Mart("mart", "mart", ["id", "contact"])], {}, marks={"stg": ["born"]})
    assert publish(store, [Mart("mart", "mart", ["id"])], {}, marks=marks_now).removed == removed
    assert (tmp_path / "releases/000001").exists() == (not removed)
