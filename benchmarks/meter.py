"""Run a command and write what it cost. Usage: meter.py REPORT COMMAND...

It is a process of its own, and a small one, because a child's peak memory starts from its parent's.
"""

import json
import os
import sys
import time
from pathlib import Path


def main(report: str, *command: str) -> None:
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    cost = {
        "wall": time.perf_counter() - started,
        "cpu": usage.ru_utime + usage.ru_stime,
        "memory": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }
    Path(report).write_text(json.dumps([os.waitstatus_to_exitcode(status), cost]))


if __name__ == "__main__":
    main(*sys.argv[1:])
