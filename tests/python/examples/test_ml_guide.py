"""docs/ml.md, run as it is written on a library in Auckland, and the mistakes that it warns of."""

import random
import re
import shutil
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import pytest

from harness import REPOSITORY, Project

pytestmark = pytest.mark.xdist_group("test_ml_guide")

PAGE = (REPOSITORY / "docs/ml.md").read_text()
*MODELS, PINNED = re.findall(r"```\w+\n(?:--|#) (models/\S+)\n(.*?)```", PAGE, re.DOTALL)
FIRST, MISSING, CORRECTED = date(2026, 1, 1), date(2026, 1, 20), date(2026, 1, 9)
EXAMPLES = "select member, as_of, loans, borrows from examples where split is not null"


def loans_of(day, branches):
    draw = random.Random(str(day))
    return [
        (
            f"m{draw.randrange(220)}",
            draw.choice(branches),
            draw.choice(["book", "film"]),
            datetime(*day.timetuple()[:3], hour),
        )
        for hour in range(24)
    ]


def send(project, day, loans):
    lines = [",".join(map(str, loan)) + "\n" for loan in loans]
    project.deliver(f"loans/{day}.csv", "member,branch,kind,lent_at\n" + "".join(lines))


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("library"))
    columns = {"member": "varchar", "branch": "varchar", "kind": "varchar", "lent_at": "timestamp"}
    project.add_feed("loans", columns, event_time="lent_at", time_zone="Pacific/Auckland")
    for path, code in MODELS:
        project.write(path, code)
    days = [day for n in range(80) if (day := FIRST + timedelta(n)) != MISSING]
    files = {day: loans_of(day, ["east", "east", "west"]) for day in days}
    for day, loans in files.items():
        send(project, day, loans)
    # The file of one day is held at first, for a column that it lacks.
    project.deliver("loans/2026-02-10.csv", "member,branch,kind\nm1,east,book\n")
    project.build(expect=1)
    story = SimpleNamespace(project=project, files=files, while_held=project.rows(EXAMPLES))

    send(project, date(2026, 2, 10), files[date(2026, 2, 10)])
    story.corrected = [("m1", *loan[1:]) for loan in files[CORRECTED]]
    send(project, CORRECTED, story.corrected)
    project.build()
    story.examples = project.rows(EXAMPLES)
    project.weir(*re.search(r"```sh\nweir (.*)", PAGE)[1].split())

    # The west becomes the commoner branch, and the train split moves on to take that in.
    project.write(*PINNED)
    project.edit("models/examples.sql", "2026-03-02", "2026-06-15")
    for day in (FIRST + timedelta(n) for n in range(80, 180)):
        send(project, day, loans_of(day, ["west"]))
    story.output = project.build().output
    return story


def test_features_keep_what_was_known_and_labels_take_the_correction(story):
    known = [loan for loans in story.files.values() for loan in loans]
    latest = [loan for loans in (story.files | {CORRECTED: story.corrected}).values() for loan in loans]
    for member, as_of, count, borrows in story.examples:
        assert count == sum(loan[0] == member and 0 < (as_of - loan[3].date()).days <= 28 for loan in known)
        books = [loan for loan in latest if loan[::2] == (member, "book") and 0 <= (loan[3].date() - as_of).days < 14]
        assert borrows == (None if as_of == date(2026, 3, 22) else bool(books))
    assert {row[3] for row in story.examples} == {True, False, None}


def test_windows_over_a_missing_or_a_held_file_are_left_out(story):
    def cutoffs(rows):
        return sorted({f"{row[1]:%m-%d}" for row in rows})

    assert cutoffs(story.while_held) == ["01-05", "01-26", "02-16", "03-02", "03-22"]
    assert cutoffs(story.examples) == ["01-05", "01-26", "02-02", "02-09", "02-16", "03-02", "03-22"]


def test_scoring_keeps_the_pinned_meaning_and_is_compared_with_the_pin(story):
    query = "select distinct x_branch_1, x_branch_2 from {} where branch = 'west'"
    assert story.project.published(query.format("training")) == [(1, 0)]
    assert story.project.published(query.format("scoring")) == [(0, 1)]
    [test] = story.project.root.glob("target/compiled/trial/models/examples.yml/weir_matches_training*.sql")
    assert "pins/v1/training/" in test.read_text() and '"training"' not in test.read_text()
    assert "Warning in test weir_matches_training" in story.output


def test_a_release_with_a_correction_and_a_pinned_fit_verifies(story):
    story.project.weir("dataset", "pin", "v2")
    story.project.weir("discard", f"loans/{CORRECTED}.csv", "--revision", "1", "--reason", "it was wrong")
    assert "'v2' is verified.\n" in story.project.weir("dataset", "verify", "v2").output


def test_mistakes_stop_their_models(story, tmp_path):
    project = Project(shutil.copytree(story.project.root, tmp_path / "copy", symlinks=True))
    examples = dict(MODELS)["models/examples.sql"]
    declared = "{{ config(meta={'label_days': 14}) }}"
    project.write(
        "models/filtered.sql", declared + examples.replace("""'book'") }}""", """'book'") }} and kind <> ''""")
    )
    project.write("models/disagrees.sql", declared + examples.replace("test_from=", "label_days=7, test_from="))
    project.write("models/undeclared.sql", examples)
    project.write(PINNED[0], "{{ config(materialized='table') }}" + PINNED[1])
    project.edit("models/examples.yml", "[log1p, z_score]", "[log1p, min_max]")
    output = project.dbt("run", "--select", "filtered", "disagrees", "undeclared", "scoring", expect=1).output
    assert "A condition follows label_window" in output
    assert "A label window of 7 days is given here, and label_days is declared as 14" in output
    assert "No label window is declared" in output
    assert "The pin 'v1' was fitted for other features or steps" in output


def test_a_pinned_fit_stops_once_an_edit_changes_its_features(story, tmp_path):
    """The story's own edit, to the split, changed no feature and stopped nothing."""
    project = Project(shutil.copytree(story.project.root, tmp_path / "copy", symlinks=True))
    project.write("models/unpinned.sql", PINNED[1].replace("v1", "v0"))
    project.edit("models/examples.sql", "days=28", "days=27")
    output = project.build(expect=1).output
    assert "The SQL behind examples is not what the pin 'v1' recorded, and does not give the features" in output
    assert "No pin 'v0'" in output

    # A discard changes the past too, but the features mean what they did. A pin with no record cannot show that.
    project.write("models/examples.sql", dict(MODELS)["models/examples.sql"])
    project.write(PINNED[0], "{{ config(materialized='table') }}" + PINNED[1])
    project.weir("discard", "loans/2026-01-12.csv", "--reason", "sent in error")
    project.dbt("run", "--select", "+scoring")
    project.edit("data/published/pins/v1/manifest.json", '"examples": {', '"other": {')
    assert "The SQL behind examples" in project.dbt("run", "--select", "scoring", expect=1).output
