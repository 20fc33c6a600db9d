"""Gather the sections and fill the template. The verdict needs only the run's record, so there is always a page."""

from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
from jinja2 import Environment, PackageLoader, StrictUndefined

from weir.build import summary
from weir.dbt.project import find_project
from weir.engines.base import Engine, store_of
from weir.errors import WeirError
from weir.inspect.report import deliveries, models, monitoring
from weir.privacy.lineage import Lineage, Personal
from weir.publish.releases import current_release
from weir.publish.store import QueryError
from weir.state import runs, warehouse
from weir.state.home import Home
from weir.state.idle import unchanged
from weir.text import terminal

SECTIONS: dict[str, tuple[str, Callable[[Personal], Any]]] = {
    "stages": ("audit.deliveries", deliveries.stages),
    "calendar": ("audit.deliveries", deliveries.calendar),
    "findings": ("audit.findings", monitoring.findings),
    "scorecard": ("audit.scorecard", monitoring.scorecard),
    "drift": ("audit.drift", monitoring.drift),
    "boxes": ("audit.profiles", monitoring.boxes),
}
"""Each with a table that it cannot do without."""
ROW_SECTIONS: dict[str, tuple[str, Callable[[Engine, Personal], Any]]] = {
    "marts": ("audit.deliveries", models.marts),
    "quarantine": ("audit.quarantine", deliveries.quarantine),
    "shown": ("audit.deliveries", models.shown),
}
"""Those that read rows, which may be in another engine."""


def render(home: Home) -> str:
    record, release = runs.latest(home), current_release(home.published)
    notes = list(summary.warnings(record))
    sections: dict[str, Any] = dict.fromkeys([*SECTIONS, *ROW_SECTIONS])
    caveats = []
    if record["outcome"] in ("published", "unchanged") and not unchanged(home, find_project()):
        caveats.append("A file, a decision, the code or a deadline has changed since this build. Run: dbt build")
    if "feeds" not in record:
        caveats.append("This build stopped before any model ran. Any figures below are those of the build before.")
    try:
        _gather(home, record["run_number"], sections, caveats)
    except WeirError as error:
        caveats.append(f"The warehouse was not read, so this page has the verdict alone. {error}")

    environment = Environment(
        loader=PackageLoader("weir.inspect.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": terminal.cell, "percent": percent, "printable": terminal.printable}
    return environment.get_template("page.html").render(
        run=record, release=release, notes=notes, caveats=caveats, **sections
    )


def percent(share: float) -> str:
    """Never rounded to none or all, which would hide the few rows that matter."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else f"{min(share, 0.999):.1%}"


def _gather(home: Home, run_number: int, sections: dict[str, Any], caveats: list[str]) -> None:
    with warehouse.open_built(home, needs="audit.runs") as connection:
        if warehouse.value(connection, "select max(run_number) from audit.runs") != run_number:
            caveats.append("A later build was interrupted, so the figures below may be half updated. Run: dbt build")
        personal = Personal(Lineage(connection))
        engine = Engine(connection, store_of(home, connection))
        of_rows = {name: (table, partial(gather, engine)) for name, (table, gather) in ROW_SECTIONS.items()}
        for name, (table, gather) in (SECTIONS | of_rows).items():
            if table in personal.lineage.columns:
                try:
                    sections[name] = gather(personal)
                except (duckdb.Error, QueryError):  # Its message may quote a personal value.
                    caveats.append(f"The section '{name}' is left out: its tables cannot be read. Run: dbt build")
