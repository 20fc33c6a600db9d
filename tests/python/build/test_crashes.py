"""kill -9 in each phase of a build. test_publish_recovery.py has the full disk, and a kill at each rename."""

import random
import shutil
import time

import pytest

from harness import Project, trials

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("crashes")]

# What dbt logs as each phase begins, and as it ends.
PHASES = {
    "landing": ("Concurrency: ", "OK hook: trial.on-run-start"),
    "modelling": ("OK hook: trial.on-run-start", "create or replace table audit.deliveries"),
    "publishing": ("create or replace table audit.scorecard", "Blocked by:"),
}
FACT = """
    {{ weir.incremental_by_date('day', rows='stg_events') }} {{ config(meta={'publish': true}) }}
    select id, amount, day from {{ ref('stg_events') }} where {{ weir.is_pending('day') }}
"""


def deliver(project, days, version):
    for day in days:
        rows = "".join(f"{day * 300 + n},{version},2024-01-{(day + n % 3) % 28 + 1:02}\n" for n in range(500 - version))
        project.deliver(f"events/2024-01-{day:02}.csv", "id,amount,day\n" + rows)


def watch(project, until=None, then_kill_after=None):
    """Build, and give the time at which each phase's marks were first seen."""
    log = project.write("build.log", "")
    process, seen = project.start("dbt", "--debug", "build", log=log), {}
    while process.is_alive() and until not in seen:
        text = log.read_text()
        seen |= {
            mark: time.monotonic() for marks in PHASES.values() for mark in marks if mark in text and mark not in seen
        }
        time.sleep(0.005)
    if until:
        time.sleep(then_kill_after)
        process.kill()
    process.join()
    return seen


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A published warehouse with new and corrected files waiting, and what an undisturbed build makes of it.

    Two groups have news, and a third is held back.
    """
    project = Project.empty(tmp_path_factory.mktemp("crashes"))
    columns = {"id": "integer", "amount": "integer", "day": "date"}
    project.add_feed("events", columns, group="events", key="id", event_time="day")
    project.add_feed("broken", {"id": "integer"}, group="broken")
    project.deliver("broken/2024-01-01.csv", "id\n1\n")
    project.write("models/fact.sql", FACT)
    deliver(project, range(1, 11), version=1)
    project.build()
    project.deliver("broken/2024-01-02.csv", "id\nx\n")
    project.build(expect=1)
    old = project.marts()
    deliver(project, range(6, 29), version=200)
    shutil.copytree(project.home, project.root / "before", symlinks=True)
    seen = watch(project)
    return project, old, project.marts(), seen


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("trial", range(trials("KILLS", 1)))
def test_readers_see_a_whole_release_and_the_next_build_heals(scene, phase, trial):
    project, old, new, seen = scene
    shutil.rmtree(project.home)
    shutil.copytree(project.root / "before", project.home, symlinks=True)
    begins, ends = PHASES[phase]
    watch(
        project, begins, random.Random(f"{phase}{trial}").random() * (seen.get(ends, time.monotonic()) - seen[begins])
    )

    found = project.marts()
    for output in (0, 1):
        assert [digests[output] for digests in found.values()] in [
            [digests[output] for digests in release.values()] for release in (old, new)
        ]
    project.build(expect=1)
    assert project.marts() == new != old
