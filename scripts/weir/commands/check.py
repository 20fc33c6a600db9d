import sys
from dataclasses import asdict
from pathlib import Path

import click


@click.command()
@click.argument("feed")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rows", "with_rows", is_flag=True, help="Print the typed rows that pass, one JSON object a line.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict and every failure as one JSON object.")
def command(feed: str, file: Path, with_rows: bool, as_json: bool) -> None:
    """Screen a file or a zip before delivering it. Exits with 1 if any of it would be kept out. Changes nothing."""
    from weir.errors import WeirError
    from weir.ingest.landing import archives

    with archives.unpacked({file.name: file}) as files:
        if not files:
            raise WeirError(f"{file} holds no file.")
        passed = [_check(feed, path, file.parent / name, with_rows, as_json) for name, path in files.items()]
    sys.exit(0 if all(passed) else 1)


def _check(feed: str, file: Path, shown: Path, with_rows: bool, as_json: bool) -> bool:
    from weir.ingest.readers.values import json_text
    from weir.inspect.check import describe, verdict
    from weir.inspect.check.trial import tried

    with tried(feed, file) as trial:
        outcome = verdict.of(trial)
        if as_json:
            rows = {"rows": list(verdict.rows(trial))} if with_rows else {}
            click.echo(json_text(asdict(outcome) | {"failures": verdict.failures(trial)} | rows))
        else:
            for row in verdict.rows(trial) if with_rows else ():
                click.echo(json_text(row))
            failures = verdict.failures(trial, describe.SHOWN_PER_RULE)
            click.echo(describe.describe(shown, trial.contract.settings.files, outcome, failures), err=with_rows)
    return outcome.passed
