"""`weir diff` says what the next build publishes, and leaves everything as it was."""

import re
import signal
import time
from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

import duckdb
import pytest

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("diff")

LENIENT = [rule("weir.max_reject_ratio", ratio=1), rule("weir.max_loss", ratio=1)]
PERSONAL = {"meta": {"personal": True}}
PRICED = """
    {{ config(materialized='table', meta={'publish': true, 'publish_by': 'day'}) }}
    select id, day, cast(n * %s as decimal(9, 2)) as price from {{ ref('stg_sales') }}
"""
KEYS = {"labs": "id", "sales": "id", "priced": "id", "people": "id", "release_groups": "group_name"}


def labs(project, least, most):
    within = rule("weir.in_range", min=least, max=most)
    project.add_feed("labs", {"id": "integer", "n": ("integer", within)}, LENIENT, group="labs", key=["id"])


def people(project, email, **more):
    columns = {"id": "integer", "email": email, "age": "integer", **more}
    project.add_feed("people", columns, LENIENT, key=["id"])


def everything(folder):
    """A hard link changes a file's count of links and its ctime."""
    return {
        file: (found.st_ino, found.st_nlink, found.st_mtime_ns, found.st_ctime_ns, file.is_file() and file.read_bytes())
        for file in (folder, *folder.rglob("*"))
        for found in [file.lstat()]
    }


def readers_see(project):
    with project.connect("published/marts.duckdb", read_only=True) as connection:
        tables = {name: connection.table(name) for (name,) in connection.execute("show tables").fetchall()}
        return {
            name: [dict(zip(rows.columns, row, strict=True)) for row in rows.fetchall()]
            for name, rows in tables.items()
        }


def quarantined(project):
    return set(project.rows("select feed, path, record_number from audit.quarantine"))


def grids(markdown):
    """The rows of each table, by its heading and the line that leads into it."""
    found, heading, lead = {}, "", ""
    for block in markdown.replace("\\", "").strip().split("\n\n"):
        if block.startswith("#"):
            heading, lead = block.lstrip("# "), ""
        elif block.startswith("|"):
            found[heading, lead] = [tuple(line[2:-2].split(" | ")) for line in block.splitlines()[2:]]
        else:
            lead = block.split()[0]
    return found


def text(*values):
    return tuple("(null)" if value is None else str(value) for value in values)


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    """A rule edit, a model edit, a new column and a new file: first tried, then built."""
    project = Project.empty(tmp_path_factory.mktemp("diff") / "project")
    (temporary := project.root.parent / "tmp").mkdir()
    project.environment["TMPDIR"] = str(temporary)
    labs(project, 0, 100)
    people(project, ("varchar", PERSONAL))
    project.add_feed("sales", {"id": "integer", "day": "date", "n": "integer"}, LENIENT, key=["id"])
    project.write("models/priced.sql", PRICED % "1.5")
    project.write("models/gone.sql", "{{ config(meta={'publish': true}) }} select 1 as one")
    project.write("rates.csv", "rate\n2\n")
    project.deliver("labs/2024-01-01.csv", "id,n\n1,-5\n2,10\n3,60\n4,70\n5,x\n")
    project.deliver("people/2024-01-01.csv", "id,email,age\n1,ada@example.com,36\n")
    project.deliver("sales/2024-01-03.csv", "id,day,n\n1,2024-01-01,1\n2,2024-01-02,2\n3,2024-01-03,30\n")
    project.build()
    old, was_rejected = readers_see(project), quarantined(project)

    labs(project, -10, 50)
    project.write("models/priced.sql", PRICED % "if(n > 10, (from read_csv('rates.csv')), 1.5)")
    people(project, ("varchar", PERSONAL), town=("varchar", {"meta": {"optional": True}}))
    (project.root / "models/gone.sql").unlink()
    project.write("macros/export.sql", "{% macro export() %} copy {{ this }} to 'data/export.csv' {% endmacro %}")
    project.write("models/exported.sql", "{{ config(post_hook='{{ export() }}') }} select 1 as one")
    project.write("models/outside.sql", "{{ config(materialized='external', location='data/x.parquet') }} select 1 a")
    project.deliver("people/2024-01-02.csv", "id,email,age,town\n2,bo@example.com,41,Ely\n3,52,cy@example.com,Rye\n")
    files = everything(project.root)
    output = project.weir("diff", "--markdown", "--limit", 99).output
    untouched = everything(project.root) == files

    project.build()
    new, rejected = readers_see(project), quarantined(project)
    return SimpleNamespace(**locals())


def assert_is_the_change(output, old, new):
    found, overview = grids(output), []
    for name in sorted(old.keys() & new.keys()):
        was, now = ({row[KEYS[name]]: row for row in rows[name]} for rows in (old, new))
        if was == now:
            continue
        common = [column for column in new[name][0] if column in old[name][0]]
        added, removed = (
            [text(*(here[key][column] for column in common)) for key in sorted(here.keys() - there)]
            for here, there in ((now, was), (was, now))
        )
        edits = [
            text(key, column, was[key][column], now[key][column])
            for column in common
            for key in sorted(was.keys() & now)
            if was[key][column] != now[key][column]
        ]
        assert [found.get((name, kind), []) for kind in ("Added", "Removed", "Changed")] == [added, removed, edits]
        more = len(new[name][0]) - len(common)
        counts = len(was), len(now), len(added), len(removed), len({edit[0] for edit in edits})
        overview.append(text(name, *counts, f"{more} added" if more else ""))
    overview += [text(name, len(old[name]), "", 0, len(old[name]), "", "table removed") for name in old.keys() - new]
    assert next(iter(found.values())) == sorted(overview)


def test_it_predicts_the_release_that_the_next_build_makes(tried):
    assert_is_the_change(tried.output, tried.old, tried.new)
    found = grids(tried.output)
    assert [row[0] for row in next(iter(found.values()))] == ["gone", "labs", "people", "priced", "release_groups"]
    assert found["people", "Values"] == [text(row["id"], row["town"]) for row in tried.new["people"] if row["town"]]
    assert "Column added: town (VARCHAR)" in tried.output
    assert "not landed yet: people/2024-01-02.csv" in tried.output


def test_totals_are_those_of_the_two_releases(tried):
    found = grids(tried.output)
    before, after = (sum(row["n"] for row in rows["labs"]) for rows in (tried.old, tried.new))
    assert found["labs", "Totals:"] == [text("n", before, after, after - before)]
    before, after = (sum(row["price"] for row in rows["priced"]) for rows in (tried.old, tried.new))
    assert Decimal(found["priced", "Totals"][0][3]) == after - before == 15
    assert "Days that differ: 2024-01-03\n" in tried.output


def test_it_predicts_the_quarantine(tried):
    for verb, records in (
        ("enter", tried.rejected - tried.was_rejected),
        ("leave", tried.was_rejected - tried.rejected),
    ):
        counts = Counter(feed for feed, _, _ in records)
        headings = [f"{feed}: {count} row(s) {verb} quarantine" for feed, count in sorted(counts.items())]
        assert re.findall(rf"### (.* {verb} quarantine)", tried.output) == headings != []
        listed = {row[:2] for heading in headings for row in grids(tried.output)[heading, "Such"]}
        assert listed == {text(path, number) for _, path, number in records}
    assert [row[-1] for row in grids(tried.output)["labs: 2 row(s) enter quarantine", "Such"]] == ["60", "70"]


def test_an_address_in_the_wrong_column_is_not_shown(tried):
    assert grids(tried.output)["people: 1 row(s) enter quarantine", "Such"][0][-2:] == ("age", "(personal)")
    assert "example.com" not in tried.output


def test_it_changes_nothing_and_leaves_nothing(tried):
    assert tried.untouched
    assert [file for file in tried.temporary.iterdir() if file.name.startswith("weir-")] == []
    assert "outside the copy: a post_hook of exported" in tried.output
    assert (tried.project.home / "export.csv").exists()
    assert (tried.project.home / "x.parquet").exists()


def test_two_releases_are_compared_while_the_warehouse_is_in_use(tried):
    with duckdb.connect(tried.project.home / "warehouse.duckdb"):
        output = tried.project.weir("diff", 1, "current", "--markdown", "--limit", 99).output
    assert_is_the_change(output, tried.old, tried.new)


def test_the_warehouse_is_free_during_the_build_and_a_cancelled_one_cleans_up(tried):
    process = tried.project.start("weir", "diff")
    while process.is_alive() and not list(tried.temporary.glob("weir-*/before.parquet")):
        time.sleep(0.02)
    duckdb.connect(tried.project.home / "warehouse.duckdb").close()
    assert process.is_alive()
    process.terminate()
    process.join()
    assert process.exitcode not in (0, -signal.SIGTERM)
    assert list(tried.temporary.glob("weir-*")) == []


def test_it_says_what_would_be_held_back_and_hides_what_was_personal_until_now(tried):
    project = tried.project
    people(project, "varchar", town=("varchar", {"meta": {"optional": True}}))
    project.edit("models/labs.sql", "select *", "select no_such_column")
    project.deliver("people/2024-01-03.csv", "id,email,age,town\n4,18,di@example.com,Ely\n")
    output = project.weir("diff", expect=1).output
    assert re.search(r"held back\n-+\n\n- labs \(labs\): .*models/labs.sql", output)
    assert 'Referenced column "no_such_column" not found' in output
    assert "Column added: email (VARCHAR)" in output
    assert "people: 1 row(s) enter quarantine" in output
    assert "example.com" not in output

    project.build(expect=1)
    groups = dict(project.published("select group_name, is_behind from release_groups"))
    assert groups == {"default": False, "labs": True}
    assert "email" in readers_see(project)["people"][0]


def test_with_no_warehouse_all_is_new_and_an_attached_database_is_only_read(tmp_path):
    project = Project.empty(tmp_path / "project")
    duckdb.connect(project.root / "shop.duckdb").execute("create table items as from range(4)").close()
    project.edit("profiles.yml", "      threads: 2\n", "      threads: 2\n      attach: [{path: shop.duckdb}]\n")
    project.write("models/groups.yml", {"groups": [{"name": "shop", "owner": {"name": "shop team"}}]})
    items = "{{ config(group='shop', meta={'publish': true}) }} from shop.main.items where range < {{ var('below') }}"
    project.write("models/items.sql", items)
    writes_back = "post_hook='delete from shop.main.items'"
    project.write("models/back.sql", f"{{{{ config({writes_back}, meta={{'publish': true}}) }}}} select 1 as one")
    project.edit("dbt_project.yml", "on-run-end: ", "on-run-end:\n- copy (select 1) to 'data/log.csv'\n- ")
    files = everything(project.root)
    output = project.weir("diff", "--markdown", "--vars", "below: 3", expect=1).output
    assert grids(output)["items", "Added"] == [("0",), ("1",), ("2",)]
    assert "read-only" in output
    assert "outside the copy: the hook trial-on-run-end-0." in output
    assert everything(project.root) == files
