"""examples/dagster, run by the Dagster that WEIR_DAGSTER names. `make test-long` installs one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from test_dumps import send

from harness import REPOSITORY, Project

pytestmark = pytest.mark.long


def test_a_whole_job_publishes_and_so_do_some_assets_and_then_weir_publish(tmp_path):
    project = Project.empty(tmp_path / "wards")
    for feed in ("labs", "wards"):
        project.add_feed(feed, {"id": ("integer", "not_null"), "n": "integer"}, group=feed)
        send(project, f"{feed}/2024-01-01.csv", "1,1")
    project.dbt("parse")
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")
    variables = {"DAGSTER_HOME": str(tmp_path), "DAGSTER_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
    variables |= {"WEIR_PROJECT": str(project.root), "WEIR_BIN": str(Path(sys.executable).parent), "WEIR_HOME": "data"}

    def dagster(*arguments, fails=False):
        command = [os.environ["WEIR_DAGSTER"], *arguments, "-f", REPOSITORY / "examples/dagster/definitions.py"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return [project.published(f"select count(*) from {feed}")[0][0] for feed in ("labs", "wards")]

    assert dagster("job", "execute", "-j", "build") == [1, 1]
    send(project, "labs/2024-01-02.csv", "x,2")
    send(project, "wards/2024-01-02.csv", "2,2")
    assert dagster("job", "execute", "-j", "build", fails=True) == [1, 2]

    send(project, "labs/2024-01-02.csv", "2,2")
    assert dagster("asset", "materialize", "--select", "*labs") == [1, 2]
    assert dagster("job", "execute", "-j", "publish") == [2, 2]
