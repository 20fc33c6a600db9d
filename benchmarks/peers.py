"""Run the scripts in contenders/."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.measuring import REPOSITORY, Answer, Run, measure
from benchmarks.workspace import Workspace

PEERS_PYTHON = REPOSITORY / ".venv-bench/bin/python"


def run_script(work: Workspace, script: str, inbox: Path) -> Run:
    python = sys.executable if script == "baseline" else PEERS_PYTHON
    log = work.root / "logs" / f"{script}.log"
    run = measure([python, REPOSITORY / f"benchmarks/contenders/{script}.py", inbox, work.fresh("result")], log)
    [answer] = (line for line in log.read_text().splitlines() if line.startswith('{"accepted"'))
    return replace(run, answer=Answer(**json.loads(answer)))
