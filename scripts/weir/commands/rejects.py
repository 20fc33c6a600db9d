from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from weir.commands import target_option
from weir.dbt.project import find_home
from weir.errors import WeirError

if TYPE_CHECKING:
    from weir.inspect.rejects.rows import Rejects

DATE = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.argument("feed")
@click.option(
    "--output", "-o", required=True, type=click.Path(dir_okay=False, path_type=Path), help="An .xlsx or .csv file."
)
@click.option("--file", "files", metavar="PATH", multiple=True, help="Only this delivered file. May be repeated.")
@click.option("--date", "dates", type=DATE, multiple=True, help="Only the files of this batch date. May be repeated.")
@click.option("--since", type=DATE, help="Only the files of this batch date or later.")
@target_option
def command(
    feed: str, output: Path, files: tuple[str, ...], dates: tuple[datetime, ...], since: datetime | None
) -> None:
    """Write a feed's rejected rows, whole and with their reasons, to be corrected and sent again."""
    from weir.inspect.rejects import rows, sheets
    from weir.state import permissions, warehouse
    from weir.text.terminal import printable

    home, write = find_home(), sheets.writer(output)
    for folder in (home.inbox, home.published):
        if any(place.is_relative_to(folder.resolve()) for place in (output.resolve(), output.absolute())):
            raise WeirError(f"Rejected rows must not be written under {folder}. Choose a file outside it.")
    with warehouse.open_built(home) as connection:
        rejects = rows.gather(connection, feed, files, [day.date() for day in dates], since.date() if since else None)
    if count := rejects.table.num_rows:
        with permissions.privately(output) as stream:
            write(rejects, stream)
        click.echo(f"Wrote {count:,} rejected row(s) to {output}, which only you can read.")
    else:
        left = f" {output} is an earlier file, and is left as it was." if output.exists() else ""
        click.echo(f"No row is rejected in {len(rejects.deliveries):,} file(s), so nothing was written.{left}")
    for line in _advice(rejects):
        click.echo(printable(line))


def _advice(rejects: "Rejects") -> Iterator[str]:
    from weir.text.terminal import some

    def paths(status: str, with_rows: bool) -> list[str]:
        found = [one for one in rejects.deliveries if one["status"] == status]
        return [one["path"] for one in found if one["rows_quarantined"] or not with_rows]

    if paths("accepted", with_rows=True):
        if rejects.contract.settings.extract == "full":
            yield "The feed is a full extract. Correct these rows in the whole extract, and deliver all of it again."
        else:
            yield "Deliver the corrected rows under a new name. Under the old one they would replace the whole file."
    settings = rejects.contract.settings
    has_layout = settings.header or settings.widths or (settings.header_rows or 1) > 1 or settings.control
    if has_layout and rejects.table.num_rows:
        yield "The contract expects another header, or control totals. Resend the rows in the feed's own layout."
    if held := paths("held", with_rows=False):
        yield f"Held, so even their good rows do not count until they are sent again whole, or accepted: {some(held)}."
    if refused := paths("refused", with_rows=False):
        yield f"Refused, so they have no rows to show: {some(refused)}. See why: weir status"
