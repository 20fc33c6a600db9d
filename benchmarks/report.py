"""Write results as Markdown."""

import json
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import distributions, version
from pathlib import Path

from tabulate import tabulate

from benchmarks.measuring import REPOSITORY, Run, Series

FIGURES = {"wall": (1, "s"), "cpu": (1, "s"), "memory": (1e9, "GB")}
PEERS = ("dataframely", "polars", "dlt", "connectorx", "great_expectations", "pandas")


@dataclass(frozen=True)
class Target:
    name: str
    measured: float | None
    at_most: float = float("inf")
    at_least: float = 0
    unit: str = "x"

    def row(self) -> list[str]:
        goal = f"at least {self.at_least:g}" if self.at_least else f"at most {self.at_most:g}"
        if self.measured is None:
            return [self.name, "", goal + self.unit, "not measured: a run failed"]
        verdict = "met" if self.at_least <= self.measured <= self.at_most else "MISSED"
        return [self.name, f"{self.measured:.2f}{self.unit}", goal + self.unit, verdict]


@dataclass(frozen=True)
class Outcome:
    title: str
    contenders: Sequence[Series]
    """Ratios are to the first."""
    targets: Sequence[Target]
    disagreements: Sequence[str] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        return not self.disagreements and not any(series.failure for series in self.contenders)


def ratio(series: Series, reference: Series, figure: str = "wall") -> float | None:
    above, below = series.median(figure), reference.median(figure)
    return above / below if above and below else None


def render(name: str, outcome: Outcome) -> str:
    rows = [_row(series, outcome.contenders[0]) for series in outcome.contenders]
    parts = [
        f"## {name}: {outcome.title}",
        _table(rows, "Contender", "Runs", "Wall", "CPU", "Peak memory", "Accepted", "Rejected", "Total"),
        *(f"FAILED: {series.name}: {series.failure}" for series in outcome.contenders if series.failure),
        *(f"DISAGREEMENT: {line}" for line in outcome.disagreements),
        _table([target.row() for target in outcome.targets], "Measure", "Measured", "Target", "Verdict"),
    ]
    return "\n\n".join(parts) + "\n"


def machine() -> str:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    folders = [str(folder) for folder in REPOSITORY.glob(".venv-bench/lib/*/site-packages")]
    packages = [f"{name} {version(name)}" for name in ("duckdb", "dbt-core", "dbt-duckdb", "pyarrow")]
    packages += [f"{name} {peer.version}" for name in PEERS for peer in distributions(name=name, path=folders)]
    return (
        f"{os.cpu_count()} cores, {memory:.0f} GB, {platform.system()} on {platform.machine()}, "
        f"load {os.getloadavg()[0]:.1f} at the start.\n"
        f"Python {platform.python_version()}, {', '.join(packages)}.\n"
        "Figures are medians, with the ratio to the table's first row. CPU time includes children, and\n"
        "peak memory is that of the largest process.\n"
    )


def slowest_nodes(name: str, run_results: Path, run: Run, count: int = 12) -> str:
    results = json.loads(run_results.read_bytes())["results"]
    times = sorted(((result["execution_time"], result["unique_id"]) for result in results), reverse=True)
    rows = [
        *times[:count],
        (sum(seconds for seconds, _ in times[count:]), f"{len(times[count:])} other nodes"),
        (run.wall - sum(seconds for seconds, _ in times), "outside any node: start, parse and exit"),
    ]
    return _table([[node, f"{seconds:.2f}"] for seconds, node in rows], f"Slowest in {name}", "Seconds") + "\n"


def _row(series: Series, reference: Series) -> list[str]:
    cells = [series.name, str(len(series.runs))]
    for figure, (divisor, unit) in FIGURES.items():
        value, times = series.median(figure), ratio(series, reference, figure)
        cells.append(f"{value / divisor:.2f} {unit}" + (f" ({times:.2f}x)" if times else "") if value else "failed")
    answer = series.runs[-1].answer if series.runs else None
    return cells + ([f"{answer.accepted:,}", f"{answer.rejected:,}", answer.total] if answer else ["", "", ""])


def _table(rows: list[list[str]], *headers: str) -> str:
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)
