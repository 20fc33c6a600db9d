"""The benchmark compares like with like, and says so when it does not."""

import sys
from dataclasses import replace

import pytest

from benchmarks import report
from benchmarks.builds import STAGING, Weir
from benchmarks.measuring import Series, disagreements, measure
from benchmarks.peers import run_script
from benchmarks.workspace import Day, Workspace

pytestmark = pytest.mark.xdist_group("test_benchmarks")


@pytest.fixture(scope="module")
def contenders(tmp_path_factory):
    work, days = Workspace(tmp_path_factory.mktemp("bench")), [Day(0, 4_000)]
    return [
        Series("baseline", [run_script(work, "baseline", work.fill(work.fresh("inbox"), days))]),
        Series("weir", [Weir(work).first_build("fresh", days, STAGING)]),
    ]


def test_weir_and_the_baseline_agree(contenders):
    answer = contenders[0].runs[0].answer
    assert 20 < answer.rejected < 60
    assert 20 < 4_000 - answer.accepted - answer.rejected < 60
    assert disagreements(contenders) == []


@pytest.mark.parametrize("wrong", [{"accepted": 1}, {"rejected": 1}, {"total": "0.01"}])
def test_a_disagreement_is_reported(contenders, wrong):
    [run] = contenders[1].runs
    everyone = [*contenders, Series("sloppy", [run, replace(run, answer=replace(run.answer, **wrong))])]
    outcome = report.Outcome("a trial", everyone, [], disagreements(everyone))
    assert not outcome.is_sound
    assert "DISAGREEMENT: sloppy reached" in report.render("trial", outcome)


@pytest.mark.parametrize(
    ("script", "ending"),
    [("raise SystemExit(3)", "exit code 3"), ("import signal; signal.raise_signal(9)", "killed by SIGKILL")],
)
def test_a_failed_contender_stays_in_the_report(tmp_path, script, ending):
    broken = Series("broken").add(lambda: measure([sys.executable, "-c", script], tmp_path / "log"), times=2)
    outcome = report.Outcome("a trial", [broken], [report.Target("ratio", report.ratio(broken, broken), at_most=2)])
    assert not outcome.is_sound
    assert f"FAILED: broken: {ending}" in report.render("trial", outcome)
    assert "not measured" in report.render("trial", outcome)
