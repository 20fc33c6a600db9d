"""Time a command, and sum up several runs of it."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

REPOSITORY = Path(__file__).parents[1]


class RunError(Exception):
    """A contender failed, was killed, or did not do the job."""


@dataclass(frozen=True)
class Answer:
    accepted: int
    rejected: int
    total: str


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    memory: float
    """The peak resident bytes of the command or its largest child."""
    answer: Answer | None = None


@dataclass
class Series:
    """The runs of one contender on one job. One failure ends it."""

    name: str
    runs: list[Run] = field(default_factory=list)
    failure: str | None = None

    def add(self, attempt: Callable[[], Run], times: int = 1) -> "Series":
        for _ in range(times):
            if self.failure:
                break
            try:
                self.runs.append(attempt())
            except RunError as error:
                self.failure = str(error)
            print(f"{self.name}: {self.failure or f'{self.runs[-1].wall:.2f} s'}", file=sys.stderr)
        return self

    def median(self, figure: str) -> float | None:
        return None if self.failure else float(median(getattr(run, figure) for run in self.runs))


def measure(
    command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None, folder: Path = REPOSITORY
) -> Run:
    """Run a command, with all its output in the log."""
    if not Path(command[0]).exists():
        raise RunError(f"{command[0]} is not installed: run make bench")
    report = log.with_suffix(".cost.json")
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as output:
        subprocess.run(
            [sys.executable, "-I", "-S", Path(__file__).with_name("meter.py"), report, *command],
            cwd=folder,
            env={**os.environ, "DO_NOT_TRACK": "1", **(environment or {})},
            stdout=output,
            stderr=subprocess.STDOUT,
            check=True,
        )
    code, cost = json.loads(report.read_text())
    if code:
        ending = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit code {code}"
        kept = log.rename(log.with_suffix(f".failed_{time.time_ns()}.log"))
        raise RunError(f"{ending} after {cost['wall']:.0f} s at {cost['memory'] / 1e9:.1f} GB; see {kept}")
    return Run(**cost)


def disagreements(contenders: Sequence[Series]) -> list[str]:
    """The runs whose counts or total differ from those of the first run."""
    answers = [(series.name, run.answer) for series in contenders for run in series.runs]
    return [
        f"{name} reached {answer}, but {answers[0][0]} reached {answers[0][1]}"
        for name, answer in dict.fromkeys(answers)
        if answer != answers[0][1]
    ]
