"""`weir explain`, on a small project whose last build failed and whose target/ is gone."""

import re
import shutil

import pytest

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("test_explain")

PUBLISHED = "{{ config(materialized='table', meta={'publish': true}) }}\n"
HEADER = "Meter No,Owner,Reading,Seen\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("explain"))
    columns = {
        "meter": ("integer", {"meta": {"aliases": ["Meter No"]}}),
        "owner": ("varchar", {"meta": {"personal": True}}, rule("weir.has_length", max=12)),
        "reading": ("integer", rule("weir.in_range", min=0)),
        "seen": "date",
    }
    project.add_feed("meters", columns, [rule("weir.max_reject_ratio", ratio=0.7)], key="meter", latest_by="seen")
    config = {"unique_key": "meter", "strategy": "check", "check_cols": "all"}
    snapshot = {"name": "snap_meters", "relation": "ref('stg_meters')", "config": config}
    project.write("snapshots/meters.yml", {"snapshots": [snapshot]})
    project.write("models/litres.sql", "select *, reading * 1000 as litres from {{ ref('snap_meters') }}")
    usage = "select meter as device, meter + 1 as next, litres, upper(owner) as who from {{ ref('litres') }}"
    project.write("models/usage.sql", PUBLISHED + usage)
    project.write("models/total.sql", PUBLISHED + "select sum(litres) as litres from {{ ref('usage') }}")
    project.deliver("meters/2026-01-01.csv", HEADER + "007,Ann Secret,5,2026-01-01\n6,Bob Secret,1,2026-01-01\n")
    project.deliver(
        "meters/2026-01-02.csv",
        HEADER + "7,Ann Secret,9,2026-01-02\n7,Ann Secret Longname,-4,2026-01-03\n7,Ann,Secret,3,2026-01-02\n",
    )
    project.build()

    project.deliver("meters/2026-01-03.csv", HEADER + "7,Ann Secret,many\x1b[2J,2026-01-04\n")
    shows = "{{ config(meta={'show_rows': true}) }} select device, lower(who) as name from {{ ref('usage') }}"
    project.write("tests/nobody.sql", shows)
    project.write("models/total.sql", PUBLISHED + "select sum(no_such_column) as litres from {{ ref('usage') }}")
    project.failure = project.build(expect=1).output
    shutil.rmtree(project.root / "target")
    return project


def explain(project, *arguments, expect=0):
    output = project.weir("explain", *arguments, expect=expect).output
    assert "secret" not in output.lower() and "\x1b" not in output
    return " ".join(output.split())


def test_a_run_lists_its_files_and_rejected_rows(project):
    said = explain(project, "run", "1")
    assert "It landed 2 file(s)" in said and "It rejected 2 of their rows." in said
    assert "meters/2026-01-02.csv 2 range reading (shape -9)" in said
    assert "meters/2026-01-02.csv 2 length owner (personal)" in said
    assert "meters/2026-01-02.csv 3 malformed (personal)" in said
    assert "2026-01-03.csv" not in said and "Published release 000001" in said


def test_the_last_run_is_the_default_and_can_be_named_by_its_id(project):
    said = explain(project, "run")
    assert "meters/2026-01-03.csv 1 type reading (shape aaaa\\x1b[9a)" in said and "Nothing was published" in said
    [(run_id,)] = project.rows("select run_id from audit.runs where run_number = 2")
    assert explain(project, "run", run_id[:8]) == said


@pytest.mark.parametrize("spelling", ["7", "007", "meter=7"])
def test_a_key_shows_each_record_with_its_verdict_and_the_mart_rows(project, spelling):
    said = explain(project, "key", "meters", spelling)
    assert "2026-01-01.csv, record 1: replaced by meters/2026-01-02.csv, record 1 meter=007, owner=(personal)" in said
    assert "2026-01-02.csv, record 1: accepted" in said
    assert "record 2: quarantined breaks length: owner" in said and "breaks range: reading" in said
    assert "2026-01-03.csv, record 1: not counted, as its file is held" in said
    # Meter 6 has next = 7, which is made from the key and is no copy of it.
    assert "usage has 1 row(s) with that device:" in said and "7 8 9,000 (personal)" in said
    assert "no column that holds this key: total" in said


def test_a_malformed_record_that_mentions_the_key_is_listed_and_masked_whole(project):
    said = explain(project, "key", "meters", "7")
    assert re.search(r"record 3: quarantined breaks malformed: [\w ,]+ \(personal\) meters/", said)


def test_a_personal_value_that_is_searched_for_is_not_echoed(project):
    assert "1 record(s) with owner (personal)" in explain(project, "key", "meters", "owner=Bob Secret")


def test_a_column_is_traced_to_its_header_by_the_sql_that_made_its_table(project):
    said = explain(project, "column", "total.litres")
    steps = ["SUM(usage.litres)", "usage.litres", "* 1000", "─ snap_meters.reading", "stg_meters.reading"]
    steps += ["screened_meters.reading", "raw.meters.reading", 'the header "Reading" in 3 file(s)']
    places = [said.index(step) for step in steps]
    assert places == sorted(places)
    assert 'the header "Meter No"' in explain(project, "column", "usage.device")
    assert "as stg_meters.owner is marked so" in explain(project, "column", "usage.who")


def test_the_rows_that_a_failing_test_shows_are_masked(project):
    assert "7 (personal)" in " ".join(project.failure.split()) and "secret" not in project.failure.lower()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "9"], "Give a number from 1 to 2"),
        (["key", "metres", "7"], "Did you mean 'meters'?"),
        (["key", "meters", "7", "8"], "has the key (meter), and you gave 2 values"),
        (["column", "usage.litre"], "Did you mean 'litres'?"),
        (["column", "usage"], "Name a column too"),
        (["column", "nothing.here"], "Use one of: meters, total, usage"),
    ],
)
def test_a_mistake_gets_a_clear_error(project, arguments, message):
    assert message in explain(project, *arguments, expect=1)


def test_a_key_is_text_and_may_match_nothing(project):
    assert "No record of meters has" in explain(project, "key", "meters", "'); drop table x; --(")


def test_the_report_works_here_too_with_no_ledger_and_no_profiles(project):
    project.weir("report")
    page = (project.home / "report.html").read_text()
    assert "The build failed" in page and 'id="quarantine"' in page and "secret" not in page.lower()
    assert 'class="model"' not in page and 'id="boxes"' not in page and 'class="caveat"' not in page
