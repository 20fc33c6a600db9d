import os
import sys
from pathlib import Path

import click

from weir.errors import WeirError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def command() -> None:
    """Export, import and compare contracts, in the Open Data Contract Standard (ODCS) version 3."""


@command.command("export")
@click.argument("feeds", nargs=-1)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write FEED.odcs.yaml in this folder.")
def export_contracts(feeds: tuple[str, ...], out: Path | None) -> None:
    """Print a feed's contract as ODCS. With --out, write those of the feeds named, or of all."""
    from weir.contracts.loading import find_contract, load_contracts
    from weir.contracts.odcs.exporting import export
    from weir.dbt.scratch import scratch
    from weir.state.files import write_atomically

    with scratch() as place:
        contracts = load_contracts(place.parse().flat_graph)
    chosen = [find_contract(contracts, feed) for feed in feeds] or contracts
    if not chosen:
        raise WeirError("This project has no feed yet. Add one: weir add FEED PATH")
    if out is None and len(chosen) > 1:
        raise WeirError(f"Name one feed ({', '.join(each.feed for each in chosen)}), or give a folder: --out DIR")
    for contract in chosen:
        text = export(contract)
        if out is None:
            click.echo(text, nl=False)
        else:
            write_atomically(file := out / f"{contract.feed}.odcs.yaml", text)
            click.echo(f"Wrote {file}")


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--trust", is_flag=True, help="Also carry the rules that hold SQL or Jinja, which each build then runs.")
def import_contracts(files: tuple[Path, ...], trust: bool) -> None:
    """Add a feed for each table in these ODCS files, and list what could not be carried over."""
    from weir.contracts.odcs.adoption import adopt
    from weir.dbt.project import find_project

    adoption = adopt(find_project(), list(files), trust)
    for contract in adoption.contracts:
        click.echo(f"Wrote {os.path.relpath(contract)}, with its models.")
    _list("These rules hold SQL, which each build will run:", adoption.code)
    _list("Not carried over:", adoption.lost)


@command.command("diff")
@click.argument("old", type=FILE)
@click.argument("new", type=FILE)
def diff_contracts(old: Path, new: Path) -> None:
    """Compare two contracts, weir's YAML or ODCS. Exits with 1 if a change breaks a sender or a reader."""
    from weir.contracts.odcs import documents
    from weir.contracts.odcs.diff import diff

    (before, lost_before), (after, lost_after) = documents.read(old), documents.read(new)
    lines, breaking = [], 0
    for change in diff(before, after):
        broken = " and ".join(["a sender"] * change.breaks_sender + ["a reader"] * change.breaks_reader)
        lines.append(f"{change.place}: {change.what} ({f'BREAKS {broken}' if broken else 'safe'})")
        breaking += bool(broken)
    click.echo(f"{len(lines)} change(s), {breaking} of them breaking." if lines else "The terms are the same.")
    _list("Changes:", lines)
    _list("Not compared, as weir has no such terms:", list(dict.fromkeys(lost_before + lost_after)))
    sys.exit(1 if breaking else 0)


def _list(title: str, lines: list[str]) -> None:
    from weir.text.terminal import printable

    if lines:
        click.echo(printable("\n".join(["", title, *(f"- {line}" for line in lines)])))
