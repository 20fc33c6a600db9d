"""docs/tutorial.md, run as it is written. A text block holds lines that the commands before it print."""

import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

from harness import REPOSITORY, Project

STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
FAILING = {1, 6}
"""The steps that the page says will fail: the question, and the bad file."""


def squeezed(text):
    return " ".join(text.split())


def test_the_tutorial_runs_as_written(tmp_path):
    steps = STEP.findall((REPOSITORY / "docs/tutorial.md").read_text())
    script = "".join(f'{commands}echo "@@ $?"\n' for commands, _ in steps)
    environment = {name: value for name, value in os.environ.items() if name != "WEIR_HOME"}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "DO_NOT_TRACK": "1"}
    output = subprocess.check_output(
        ["bash", "-c", script], cwd=tmp_path, env=environment, stderr=subprocess.STDOUT, text=True
    )

    results = re.findall(r"(.*?)@@ (\d+)\n", output, re.DOTALL)
    for number, ((commands, shown), (printed, code)) in enumerate(zip(steps, results, strict=True)):
        assert code == ("1" if number in FAILING else "0"), commands + printed
        for line in shown.splitlines():
            assert squeezed(line) in squeezed(printed), commands + printed
    assert Project(tmp_path / "shop").published("select count(*), sum(amount) from orders") == [(4, Decimal("1284.40"))]
