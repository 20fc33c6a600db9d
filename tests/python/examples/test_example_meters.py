"""The meter drill judges itself against answers computed in Python, and exits with 1 on any miss."""

import subprocess
import sys

from harness import REPOSITORY, trials


def test_the_drill_catches_six_faults_and_is_quiet_on_clean_years():
    seeds = trials("SEEDS", 2)
    command = [sys.executable, REPOSITORY / "examples/meters/drill.py", f"--seeds={seeds}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("right, to month") == 6
    assert "2,400 screened, 2,400 deduplicated, 2,200 consumptions, 55 region-months, 5 served" in done.stdout
    assert f"no alarm: {seeds} of {seeds}" in done.stdout
