"""The report as a reader uses it: advice is pasted, links are followed, and pages are narrowed and printed."""

import re
import shlex
import shutil
import subprocess
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
import yaml

from browser import chromium
from harness import REPOSITORY, Project, rule
from weir.build.advice import on_target

pytestmark = pytest.mark.xdist_group("test_report_in_a_browser")

DAYS = [date(2026, 1, 1) + timedelta(n) for n in range(45)]
SPIKE = DAYS[-22]
RENAMED, HEADLESS = "labs/2026-01-02 it's.csv", "labs/2026-01-03.csv"
WIDE = ", ".join(f"{10**8 + n} as measure_number_{n}" for n in range(14))
COUNTED = (
    "{{ config(group='shop', meta={'publish': true, 'report': true}) }} select count(%s) as n, "
    + WIDE
    + " from {{ ref('stg_till') }}"
)
CUT_OFF = """[...document.querySelectorAll('main *:not(svg *)')].filter(e => e.checkVisibility()
    && (e.getBoundingClientRect().right > document.documentElement.clientWidth || e.clientWidth
        && getComputedStyle(e).overflowX != 'visible' && e.scrollWidth > e.clientWidth + 1)
).map(e => e.outerHTML.slice(0, 200))"""


def till(project, day, factor=1, rejected=0):
    rows = [f"Ann Secret {day},{(20 + n % 7) * factor}" for n in range(60)] + [
        f"Bo Secret,bad{n}" for n in range(rejected)
    ]
    project.deliver(f"till/{day}.csv", "buyer,amount\n" + "\n".join(rows) + "\n")


def add_books(project):
    """The retail project's ledger check, on a month that stops agreeing when a second note arrives."""
    finance = "models/marts/finance/fct_ledger_reconciliation"
    seed = ("seeds/accepted_variances.csv", "seeds/accepted_variances.yml")
    for file in ("models/intermediate/int_ledger_variances.sql", "tests/retail/accepted_variances_apply.sql", *seed):
        project.write(file, (REPOSITORY / file).read_text())
    project.write(
        f"{finance}.sql", "{{ config(meta={'publish': true}) }}" + (REPOSITORY / f"{finance}.sql").read_text()
    )
    [model] = yaml.safe_load((REPOSITORY / f"{finance}.yml").read_text())["models"]
    project.write(f"{finance}.yml", {"models": [{key: model[key] for key in ("name", "data_tests")}]})
    web = "'web' as account, 'GBP' as currency"
    total = f"select date '2026-03-01' as month, {web}"
    project.write("models/stg_ledger.sql", f"select '2026-03' as month, {web}, 1 as amount")
    project.write("models/int_account_totals.sql", total + ", count(*) as amount from {{ ref('stg_notes') }}")
    project.write("models/int_quarantined_totals.sql", total + ", 0 as amount")


def follow(project, blockers):
    """Do what the page says: edit the contract where it shows YAML, and otherwise run its last command."""
    for blocker in blockers:
        words, pasted = blocker["words"], blocker["pasted"]
        if found := re.search(r"config of the column (\w+) in (\S+) to", words if "is its new name" in words else ""):
            contract = yaml.safe_load((project.root / found[2]).read_text())
            [column] = [column for column in contract["models"][0]["columns"] if column["name"] == found[1]]
            column |= yaml.safe_load(pasted[0])
            project.write(found[2], contract)
        elif found := re.match(r"The model \w+ \((\S+)\)", words):
            project.edit(found[1], "no_such_column", "amount")
        elif "ledger_reconciles" in words:
            month, account, currency, _, _, variance, *_ = blocker["cells"]
            line = f"{month},{account},{currency},{variance},written off"
            project.edit("seeds/accepted_variances.csv", "reason\n", f"reason\n{line}\n")
        else:
            project.run(*shlex.split(pasted[-1]))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def story(tmp_path_factory, browser):
    project = Project.empty(tmp_path_factory.mktemp("story"))
    story = SimpleNamespace(project=project)

    def report(name):
        project.weir("report", "-o", page := project.root / f"{name}.html")
        setattr(story, name, page)

    personal = {"meta": {"personal": True}}
    watched = [rule("weir.scale_shift"), rule("weir.drift", "warn", min_rows=5), rule("weir.in_range", "warn", max=25)]
    columns = {"buyer": ("varchar", personal), "amount": ("integer", *watched)}
    project.add_monitored_feed("till", columns, [rule("weir.max_reject_ratio", ratio=0.95)], group="shop")
    columns = {"id": "integer", "patient": ("varchar", personal, "not_null")}
    project.add_feed("labs", columns, group="clinic", files="{date}*.csv")
    project.add_feed("notes", {"note": "varchar"}, group="office", files="*.csv", not_records={"notes": ["END"]})
    project.write("models/counted.sql", COUNTED % "amount")
    unit_test = {"name": "none", "model": "counted", "given": [{"input": "ref('stg_till')", "rows": []}]}
    described = {"name": "no_day_is_quiet", "description": "Ask the shop why."}
    unit_test["expect"] = {"rows": [{"n": 0}]}
    project.write("models/more.yml", {"unit_tests": [unit_test], "data_tests": [described]})
    project.write("tests/no_day_is_quiet.sql", "{{ config(severity='warn') }} select 1 from {{ ref('stg_notes') }}")
    add_books(project)
    for day in DAYS[:20]:
        till(project, day, rejected={4: 9, 5: 501, 6: 2}.get(day.day, 0))
    project.deliver("labs/2026-01-01.csv", "id,patient\n1,Cy Secret\n")
    project.deliver("notes/first.csv", "note\none\nEND\n")
    project.build()

    for day in DAYS[20:]:
        till(project, day, factor=100 if day == SPIKE else 1)
    project.deliver(RENAMED, "id,patient: {{ name }}\n2,Di Secret\n3,Ed Secret\n")
    project.deliver(HEADLESS, "4,Flo Secret\n5,Gus Secret\n")
    project.deliver("notes/second.csv", "note\ntwo\n")
    project.write("models/counted.sql", COUNTED % "no_such_column")
    story.console = project.build(expect=1).output
    report("blocked")

    with browser.open(story.blocked) as tab:
        texts = "[...e.querySelectorAll('%s')].map(part => part.innerText)"
        read = f"({{words: e.innerText, pasted: {texts % 'pre'}, cells: {texts % 'td'}}})"
        story.blockers = tab.each("#blockers > li", read)
    follow(project, story.blockers)
    project.build()
    report("mended")
    project.weir("rollback")
    report("rolled_back")
    return story


def test_pasted_advice_clears_every_blocker_and_keeps_a_personal_mark(story):
    statuses = story.project.rows("select path, status from audit.deliveries where feed = 'labs' order by path")
    assert statuses[1:] == [(RENAMED, "accepted"), (HEADLESS, "discarded")]
    assert story.project.rows("select count(*) from audit.findings where status = 'accepted'") == [(1,)]
    assert story.project.rows("select count(*) from stg_labs where patient like '% Secret'") == [(3,)]
    contract = yaml.safe_load((story.project.root / "models/labs.yml").read_text())
    assert contract["models"][0]["columns"][1]["config"]["meta"]["personal"] is True


def test_the_month_as_shown_accepts_a_variance(story):
    assert [blocker["cells"][0] for blocker in story.blockers if blocker["cells"]] == ["2026-03-01"]
    assert story.project.rows("select status from fct_ledger_reconciliation") == [("accepted",)]


def test_the_console_has_each_thing_to_paste_on_a_line_of_its_own(story):
    pasted = {text for blocker in story.blockers for text in blocker["pasted"]}
    assert len(pasted) > 4 and pasted <= {line.strip() for line in story.console.splitlines()}
    assert "The model counted (models/counted.sql) could not run its unit test none." in story.console


def test_a_command_names_the_target_that_was_built():
    advice = "weir is told:\n  weir accept a/1.csv\n  ignored_columns: [weir]"
    assert on_target(advice, "prod") == advice.replace("accept", "accept --target prod")


@pytest.mark.parametrize("name", ["blocked", "mended", "rolled_back"])
def test_no_page_holds_a_personal_value_even_from_a_file_with_no_header(story, name):
    assert "secret" not in getattr(story, name).read_text().lower()


def test_groups_that_are_behind_are_named_with_since_when_and_why(story, browser):
    [(since,)] = story.project.rows(
        "select strftime(started_at, '%Y-%m-%d %H:%M') from audit.runs where run_number = 2"
    )
    with browser.open(story.blocked) as tab:
        assert tab.each("h1") == ["Published release 000002. 3 of 4 groups are held back"]
        clinic, _, shop = tab.each("#groups tbody tr", "[...e.cells].map(cell => cell.innerText)")
        assert clinic[:3] == ["clinic", since, "labs"] and clinic[3].startswith(f"{HEADLESS} is refused")
        assert shop[:3] == ["shop", since, "counted, till"] and "100 times larger" in shop[3]
        assert tab.each("#groups p") == ["Not held back: office."]


def test_the_first_screen_has_figures_that_agree_and_warnings_in_words(story, browser):
    with browser.open(story.blocked) as tab:
        [count], warnings, [verdict] = tab.each("#warnings summary"), tab.each("#warnings li"), tab.each("#verdict")
        assert count.startswith(f"{len(warnings)} warning") and "warned" not in verdict
        assert "The test in tests/no_day_is_quiet.sql finds 2 row(s). Ask the shop why." in warnings
        cells = "Object.fromEntries([...e.cells].map(cell => [cell.dataset.heading, cell.innerText]))"
        feeds = {row.pop("Feed"): row for row in tab.each("#stages > .fit tbody tr", cells)}
    assert (feeds["labs"]["Files held"], feeds["notes"]["Skipped"]) == ("1", "1")
    for row in feeds.values():
        _, _, received, *fates = (int(text.replace(",", "")) for text in row.values())
        assert received == sum(fates) > 0


def test_a_file_has_all_its_rejected_rows_or_the_command_that_gives_them(story, browser):
    with browser.open(story.mended) as tab:
        tab.each("details", "e.open = true")
        files = dict(tab.each(".file", "[e.firstElementChild.innerText, e.innerText]"))
    rows = re.findall(r"Record (\d+): amount (\(.*?\))", files["till/2026-01-04.csv: 9 of 69 row(s)"])
    assert rows == [(str(61 + n), "(shape aaa9)") for n in range(9)]
    [command] = re.findall("weir rejects .*", files["till/2026-01-05.csv: 501 of 561 row(s)"])
    story.project.run(*shlex.split(command))
    assert (story.project.root / "rejects.csv").read_text().count("bad") == 501


def test_recent_runs_and_dated_trends_on_one_scale(story, browser):
    with browser.open(story.mended) as tab:
        runs = tab.each("#runs tbody tr", "[...e.cells].map(cell => cell.innerText)")
        assert [(run[0], *run[3:6]) for run in runs[1:]] == [("2", "5", "28", "1,503"), ("1", "0", "22", "1,715")]
        assert runs[2][6] == f"{512 / 1715:.1%}" and runs[0][2] == "Published release 000003"
        labels = "[...e.querySelectorAll('.axis.%s text')].map(text => text.textContent)"
        assert tab.each("#scorecard svg", labels % "y") == [["0%", "50%", "100%"]] * 2
        assert tab.each("#scorecard svg", labels % "x")[1] == [str(DAYS[n]) for n in (0, 22, 44)]


def test_an_old_day_that_is_too_large_has_a_chart_that_the_verdict_links_to(story, browser):
    with browser.open(story.blocked) as tab:
        tab.each("#blockers a", "e.click()")
        assert f"{SPIKE}: amount is about 100 times larger" in tab.each(":target figcaption")[0]
        [line], [dot] = (
            tab.each(f":target {part}", "e.getBoundingClientRect().toJSON()")
            for part in ("svg .serie-1 path", "circle")
        )
        assert 0 < line["top"] < 800 and line["height"] > 80
        assert dot["top"] < line["top"] < dot["bottom"]
        assert (dot["x"] - line["x"]) / line["width"] == pytest.approx(23 / 44, abs=0.1)
        captions = tab.each("#drift figcaption, #boxes figcaption")
        assert len(captions) == 2 and all(f"blocking finding in {SPIKE}" in c and "stable" not in c for c in captions)


def test_after_a_rollback_it_says_so_and_is_not_green(story, browser):
    seen = []
    for page in (story.mended, story.rolled_back):
        with browser.open(page) as tab:
            seen += tab.each("h1", "[e.innerText, getComputedStyle(e).color]")
    assert [words for words, _ in seen] == ["Published release 000003", "Rolled back: readers see release 000002"]
    assert seen[0][1] != seen[1][1]


def test_undated_files_with_no_event_time_have_a_score_and_no_trend(story, browser):
    with browser.open(story.mended) as tab:
        assert "with no dates, it has no trend" in tab.each("#scorecard figure")[1]
        assert re.match(r"notes\s.*100%", tab.each("#scorecard tbody tr")[1], re.S)


@pytest.mark.parametrize("width", [320, 390, 768, 1280])
def test_nothing_is_off_the_screen_or_only_on_hover(story, browser, width):
    with browser.open(story.blocked, width) as tab:
        tab.each("details", "e.open = true")
        assert tab.evaluate(CUT_OFF) == [] and tab.each("[title], svg title") == []


def test_the_keyboard_opens_everything(story, browser):
    with browser.open(story.blocked) as tab:
        for _ in tab.each("summary, a"):
            tab.press("Tab")
            if tab.evaluate("document.activeElement.matches('details:not([open]) > summary')"):
                tab.press("Enter")
        assert tab.each("details:not([open])") == []
        assert "till/2026-01-04.csv: accepted, 69 rows, 9 quarantined" in tab.each("#calendar")[0]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler-utils is not installed")
def test_on_a4_every_column_warning_and_day_is_printed(story, browser, tmp_path):
    with browser.open(story.blocked) as tab:
        (file := tmp_path / "report.pdf").write_bytes(tab.a4())
    text = subprocess.check_output(["pdftotext", file, "-"], text=True)
    assert all(f"{10**8 + n:,}" in text for n in range(14)) and "Ask the shop why" in text
    page = str(next(n for n, words in enumerate(text.split("\f"), 1) if "45 day(s)" in words))
    pixels = subprocess.check_output(["pdftoppm", "-f", page, "-l", page, "-r", "72", file])
    assert pixels.count(bytes.fromhex("8cc7ae")) > 42 * 25, "the colour of an accepted day"
