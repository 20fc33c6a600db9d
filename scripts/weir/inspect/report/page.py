"""Gather the sections and fill the template. The verdict needs only the run's record, so there is always a page."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
from jinja2 import Environment, PackageLoader, StrictUndefined

from weir.dbt.project import find_project
from weir.engines.base import Engine, store_of
from weir.errors import WeirError
from weir.inspect.report import charts, deliveries, history, models, monitoring, rejects, tables, verdict
from weir.privacy.lineage import Lineage, Personal
from weir.publish.store import QueryError
from weir.state import runs, warehouse
from weir.state.home import Home
from weir.state.idle import unchanged
from weir.text import terminal

SECTIONS: dict[str, tuple[str, Callable[[Personal], Any]]] = {
    "stages": ("audit.deliveries", deliveries.stages),
    "calendars": ("audit.deliveries", deliveries.calendars),
    "findings": ("audit.findings", monitoring.findings),
    "scorecard": ("audit.scorecard", monitoring.scorecard),
    "drift": ("audit.drift", monitoring.drift),
    "boxes": ("audit.profiles", monitoring.boxes),
}
"""Each with a table that it cannot do without."""
ROW_SECTIONS: dict[str, tuple[str, Callable[[Engine, Personal], Any]]] = {
    "marts": ("audit.deliveries", models.marts),
    "quarantine": ("audit.quarantine", rejects.by_rule),
    "rejects": ("audit.quarantine", rejects.by_file),
    "shown": ("audit.deliveries", models.shown),
}
"""Those that read rows, which may be in another engine."""


def render(home: Home) -> str:
    """The warehouse is closed again before anything is drawn."""
    record = runs.latest(home)
    sections: dict[str, Any] = dict.fromkeys([*SECTIONS, *ROW_SECTIONS]) | {"runs": []}
    caveats = []
    if record["outcome"] in ("published", "unchanged") and not unchanged(home, find_project()):
        caveats.append("A file, a decision, the code or a deadline has changed since this build. Run: dbt build")
    if "feeds" not in record:
        caveats.append("This build stopped before any model ran. Any figures below are those of the build before.")
    try:
        _gather(home, record["run_number"], sections, caveats)
    except WeirError as error:
        caveats.append(f"The warehouse was not read, so this page has the verdict alone. {error}")
    sections["runs"] = [history.described(home, run) for run in sections["runs"]]

    environment = Environment(
        loader=PackageLoader("weir.inspect.report"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": terminal.cell, "percent": percent, "printable": terminal.printable}
    environment.filters |= {"blocks": verdict.blocks, "quote": shlex.quote, "as_rows": tables.from_text}
    environment.globals |= {"charts": charts, "columns_of": tables.columns}
    return environment.get_template("page.html").render(
        run=record, verdict=verdict.of_run(record, home.published), caveats=caveats, **sections
    )


def percent(share: float) -> str:
    """Never rounded to none or all, which would hide the few rows that matter."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else f"{min(share, 0.999):.1%}"


def _gather(home: Home, run_number: int | None, sections: dict[str, Any], caveats: list[str]) -> None:
    with warehouse.open_built(home, needs="audit.runs") as connection:
        sections["runs"] = history.recent(connection)
        if run_number and warehouse.value(connection, "select max(run_number) from audit.runs") != run_number:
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
