"""`weir add`: turn a file or a folder into a feed."""

import os
from pathlib import Path
from typing import Any

import click

from weir.errors import WeirError


def _listed(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Values are given between commas, or else by repeating the option."""
    return tuple(map(str.strip, values[0].split(","))) if len(values) == 1 else values


@click.command()
@click.argument("feed")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--files", metavar="PATTERN", help="The names to take, such as {region}_{date}.csv, if not as proposed.")
@click.option("--key", multiple=True, metavar="COLUMN", help="Keep the latest row for each. Repeat for more columns.")
@click.option("--extract", type=click.Choice(["full", "incremental"]), help="Whether each file is the whole table.")
@click.option("--when-repeated", type=click.Choice(["count", "ignore"]), help="For the same bytes under another date.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="The order of 01/02/2024.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
@click.option("--negative", type=click.Choice(["CR", "DR"]), help="The negative side, of numbers marked CR or DR.")
@click.option("--missing", multiple=True, metavar="NUMBER|none", help="A code for no value, such as -999. Repeatable.")
@click.option("--doubtful-lines", type=click.Choice(["skip", "keep"]), help="For lines that may be totals or notes.")
@click.option("--encoding", help="The text's encoding if it is not UTF-8, such as cp1252.")
@click.option("--null", "nulls", multiple=True, help="A marker for no value, in place of the usual ones. Repeatable.")
@click.option("--format", help="The format, if the extension does not tell it.")
@click.option("--separator", help="CSV: the text between fields; \\t for a tab.")
@click.option("--widths", multiple=True, callback=_listed, help="Fixed-width text: each field's length, as in 6,12,8.")
@click.option("--escape", type=click.Choice(["backslash", "none"]), help="CSV: whether a backslash is an escape.")
@click.option("--header", multiple=True, callback=_listed, help="For files with no header: the names, as in id,town.")
@click.option("--header-rows", type=click.IntRange(1), metavar="N", help="How many rows the header has.")
@click.option("--fill-down", multiple=True, metavar="COLUMN", help="Its empty cells take the value above. Repeatable.")
@click.option("--sheet", multiple=True, help="Workbooks: a sheet to read; '*' for all, '!Notes' for not. Repeatable.")
@click.option("--records", help="JSON and XML: the dotted path to the records.")
@click.option("--descriptor", type=click.Path(exists=True, dir_okay=False), help="Protobuf: the descriptor set.")
@click.option("--message", help="Protobuf: the type of the messages.")
def command(feed: str, path: Path, **options: Any) -> None:
    """Propose a contract for the files in PATH, and put them in the inbox.

    Reads every row, and writes the contract, its models and a published table named FEED. Where a value has
    two readings, or the files look like dumps of one table, it asks, and writes nothing. If PATH is another
    feed's folder in the inbox, both feeds read the files there.
    """
    from weir.contracts.propose.choosing import chosen
    from weir.contracts.propose.path_columns import check_parts
    from weir.contracts.propose.proposal import propose
    from weir.contracts.propose.summary import summary
    from weir.dbt.project import find_home, find_project
    from weir.scaffold.new_feed import check_name, contract_path, model_files
    from weir.scaffold.wiring import check_wiring
    from weir.scaffold.writing import render, write_new

    project = find_project()
    check_wiring(project)
    check_name(project, feed)
    inbox, contract = find_home().inbox / feed, contract_path(project, feed)
    if path.is_dir() and path.resolve().parent == inbox.parent.resolve() and path.resolve().name != feed:
        inbox = inbox.with_name(options.setdefault("folder", path.resolve().name))
    given = {name: list(value) if isinstance(value, tuple) else value for name, value in options.items() if value}
    if "separator" in given:
        given["separator"] = options["separator"].replace("\\t", "\t")
    if "missing" in given:
        given["missing"] = [code for code in given["missing"] if code != "none"]
    if bool(options["descriptor"]) != bool(options["message"]):
        raise WeirError("--descriptor and --message go together. Give both.")

    with chosen(path, inbox, options["format"], options["files"]) as choice:
        proposal = propose(choice.files, given)
    if not options["files"]:
        check_parts(proposal.settings)
    copies = {inbox / name: file for name, file in choice.copies.items()}
    if options["descriptor"]:
        kept = contract.with_suffix(".desc")
        copies[kept] = Path(options["descriptor"])
        proposal.settings["descriptor"] = kept.relative_to(project).as_posix()
    models = model_files(project, feed, proposal.monitoring.every, is_published=proposal.is_published)
    write_new({**copies, contract: render("feed/contract.yml", feed=feed, proposal=proposal), **models})

    click.echo(summary(proposal, choice.skipped))
    click.echo(f"\nThe files are in {os.path.relpath(inbox)}. Read {os.path.relpath(contract)}, then run: dbt build")
