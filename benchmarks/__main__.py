import sys
from pathlib import Path

import click

from benchmarks import report
from benchmarks.bench import Bench
from benchmarks.builds import Weir
from benchmarks.measuring import REPOSITORY
from benchmarks.scenarios import SCENARIOS
from benchmarks.workspace import Workspace


@click.command()
@click.argument("scenarios", nargs=-1, type=click.Choice(list(SCENARIOS)))
@click.option("--scale", default=1.0, type=click.FloatRange(0, min_open=True), help="A share of the full size.")
@click.option("--runs", default=3, type=click.IntRange(1), help="Runs of each contender. Slow ones get one.")
@click.option("--work", default=REPOSITORY / ".bench", type=click.Path(path_type=Path), help="Where data is kept.")
@click.option("--profile", is_flag=True, help="Build one node at a time, and list the slowest.")
def main(scenarios: tuple[str, ...], scale: float, runs: int, work: Path, profile: bool) -> None:
    """Measure weir against its speed targets, all of them unless some are named.

    Exits with 1 if a contender fails or disagrees. A missed target is only reported.
    """
    # A folder of its own, since folders inside it are emptied.
    bench = Bench(Weir(Workspace(work.resolve() / f"scale_{scale:g}"), profile), scale, runs)
    click.echo(report.machine())
    is_sound = True
    for name in scenarios or SCENARIOS:
        outcome = SCENARIOS[name](bench)
        click.echo(report.render(name, outcome))
        is_sound &= outcome.is_sound
    sys.exit(0 if is_sound else 1)


if __name__ == "__main__":
    main()
