"""`weir report`, after each kind of build, read as text and opened in a browser."""

import re
from datetime import date, timedelta
from html import unescape
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from browser import chromium
from harness import Project, rule
from weir.inspect.report import charts
from weir.inspect.report.page import percent

pytestmark = pytest.mark.xdist_group("test_report")

HOSTILE = "</text></svg><img src=x onerror=document.title=1><script>document.title=2</script>{{7*7}}"
HOSTILE_FILE = "visits/2026-01-21 \"'><img src=y onerror=document.title=3>.csv"
HEADER = "id,guest,room,nights\n"
TOTALS = """
    {{ config(meta={'publish': true, 'report': {'title': 'Books <i>', 'flag': 'nights > 200'}}) }}
    select room, sum(nights) as nights, max(guest) as last_guest from {{ ref('stg_visits') }} group by room
"""
FACTS = """({
    title: document.title,
    text: document.documentElement.textContent,
    planted: document.querySelectorAll('img, script, iframe, [onerror]').length,
    first: document.querySelector('section').id,
    charts: ['scorecard', 'drift', 'boxes'].map(id => document.querySelector(`#${id} svg .series`).getBBox().width),
    overflow: document.documentElement.scrollWidth - innerWidth,
})"""


def contract(project, is_room_personal=False, **settings):
    columns = {
        "id": "integer",
        "guest": ("varchar", {"meta": {"personal": True}}, rule("weir.has_length", max=12)),
        "room": ("varchar", {"meta": {"personal": is_room_personal}}, rule("weir.drift", "warn", min_rows=5)),
        "nights": ("integer", rule("weir.in_range", min=1)),
    }
    tests = [rule("weir.max_reject_ratio", ratio=0.5)]
    project.add_feed("visits", columns, tests, files="{date}*.csv", schedule={"every": "day"}, **settings)
    project.write("models/profile_visits.sql", "{{ weir.profile('visits') }}")
    project.write("models/monitor_visits.sql", "{{ weir.monitor('visits') }}")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("report"))
    pages = SimpleNamespace(project=project, unbuilt=project.weir("report", expect=1).output)

    def report(name):
        project.weir("report", "-o", f"pages/{name}.html")
        setattr(pages, name, project.root / f"pages/{name}.html")

    contract(project, key="no_such_column")
    project.write("models/totals.sql", TOTALS)
    project.build(expect=1)
    report("never_built")

    contract(project, key="id")
    for day in (day for day in range(1, 21) if day != 3):
        rows = [f"{day * 10 + n},Ann Secret,{HOSTILE if n % 2 or day > 14 else 'attic'},{n}" for n in range(1, 7)]
        if day == 2:
            rows += ["900,Ann Secret Longname,attic,1", "901,Ann,Secret,attic,1", f"902,Bo Secret,attic,{HOSTILE}"]
        project.deliver(f"visits/2026-01-{day:02}.csv", HEADER + "\n".join(rows) + "\n")
    project.build()
    report("green")
    with project.connect():
        report("locked")

    project.deliver(HOSTILE_FILE, f"id,guest,room,nights,{HOSTILE}\n1,Cy Secret,attic,1,x\n")
    project.build(expect=1)
    report("failed")

    contract(project, is_room_personal=True, key="no_such_column")
    project.build(expect=1)
    report("broken")
    return pages


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def text(page, section=None):
    html = page.read_text()
    html = re.search(rf'<section (?:id|class)="{section}".*?</section>', html, re.S)[0] if section else html
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


@pytest.mark.parametrize("with_policy", [True, False])
@pytest.mark.parametrize("name", ["green", "failed"])
def test_in_a_browser_it_is_quiet_offline_and_inert(pages, browser, name, with_policy):
    visit = browser.visit(getattr(pages, name), FACTS, with_policy)
    assert (visit.console, visit.requests, visit.value["planted"]) == ([], [], 0)
    assert visit.value["title"].startswith("weir: ") and HOSTILE in visit.value["text"]
    assert visit.value["first"] == "verdict" and visit.value["overflow"] <= 0
    assert min(visit.value["charts"]) > 10, "a line, a histogram and a box are each drawn"


def test_the_browser_would_notice_the_same_text_unescaped(browser, tmp_path):
    (page := tmp_path / "careless.html").write_text(HOSTILE)
    visit = browser.visit(page, "document.title")
    assert visit.console and visit.requests == [(tmp_path / "x").as_uri()] and visit.value in ("1", "2")


@pytest.mark.parametrize("name", ["never_built", "green", "locked", "failed", "broken"])
def test_no_page_holds_a_personal_value(pages, name):
    assert "secret" not in getattr(pages, name).read_text().lower()


def test_a_green_build_shows_its_counts_calendar_and_quarantine(pages):
    assert text(pages.green, "verdict").startswith("Published release 000001")
    assert "visits 19 117 114 3 0" in text(pages.green, "stages") and "totals 2 2" in text(pages.green, "stages")
    days = re.findall(r'<i class="(\w+)"></i>(?=<i|\n)', pages.green.read_text())
    assert days == ["accepted", "rejects", "missing"] + ["accepted"] * 17 + ["overdue"] * 7
    quarantine = text(pages.green, "quarantine")
    assert "length 1 visits/2026-01-02.csv, record 7: guest (personal)" in quarantine
    assert "malformed 1 visits/2026-01-02.csv, record 8: the row (personal)" in quarantine
    assert "record 9: nights (shape </aaaa></aaa><aaa aaa=a aaaaaa…, 89 characters)" in quarantine


def test_a_model_that_asks_is_shown_with_its_flagged_rows_first(pages):
    shown = text(pages.green, "model")
    assert shown.startswith("Books <i> totals: 2 of 2 row(s), 1 flagged")
    assert shown.endswith(f"{HOSTILE} {13 * 9 + 6 * 21} (personal) attic {13 * 12} (personal)")


def test_a_failed_build_opens_with_what_to_do(pages):
    verdict = text(pages.failed, "verdict")
    assert verdict.startswith("The build failed, and nothing was published Readers still see release 000001")
    assert f"What to do {HOSTILE_FILE} is held" in verdict and "weir discard 'visits/" in verdict


def test_a_broken_contract_is_the_verdict_and_its_new_marks_already_count(pages):
    for page in (pages.never_built, pages.broken):
        assert "key names the column 'no_such_column'" in text(page, "verdict")
    assert "There is no release yet" in text(pages.never_built) and "Scorecard" not in text(pages.never_built)
    assert "those of the build before" in text(pages.broken) and "visits 20 1 118 114 3 0 1" in text(pages.broken)
    assert "attic" in text(pages.failed, "drift") and "attic" not in pages.broken.read_text()


def test_without_a_warehouse_to_read_it_says_so(pages):
    assert "No build has finished" in pages.unbuilt
    assert "Published release 000001" in text(pages.locked) and "the verdict alone" in text(pages.locked)


def test_ten_years_of_scores_add_little(pages):
    with pages.project.connect() as connection:
        connection.execute("""
            insert into audit.scorecard
            select * exclude (n) replace (date '2025-12-31' - cast(n as integer) as day, (n % 7) / 7 as score)
            from (select distinct on (feed, dimension) * from audit.scorecard), range(3650) as days (n)
        """)
    pages.project.weir("report")
    assert 0 < (pages.project.home / "report.html").stat().st_size - pages.broken.stat().st_size < 10_000


def test_a_box_is_drawn_at_its_quartiles_and_fences():
    numbers = {"minimum": 10, "q1": 12, "median": 14, "q3": 15, "maximum": 100, "low_fence": 7.5, "high_fence": 19.5}
    periods = [numbers | {"period": date(2026, 1, 1) + timedelta(n), "column_name": "n"} for n in range(2)]
    box = ElementTree.fromstring(charts.boxes(periods)).find(".//*[@class='box']")
    low, median, high = (float(line.get("d").split()[1]) for line in box.findall("{*}path")[:3])
    top, height = (float(box.find("{*}rect").get(name)) for name in ("y", "height"))
    drawn = [10 + 9.5 * (low - y) / (low - high) for y in (top + height, median, top)]
    assert drawn == pytest.approx([12, 14, 15], abs=0.05)


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(share) for share in (0, 0.00001, 0.5, 0.99999, 1)] == ["0%", "<0.1%", "50.0%", "99.9%", "100%"]
