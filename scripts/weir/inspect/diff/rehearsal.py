"""Run the next build on a private copy of the home, and compare what it publishes with what readers have."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weir.dbt.scratch import keep_inside, stand_in
from weir.errors import WeirError
from weir.inspect.diff import privacy, quarantine, tables
from weir.inspect.diff.copying import copy_home
from weir.inspect.diff.keys import declared_keys
from weir.inspect.diff.result import COUNTS_ONLY, Diff
from weir.privacy.lineage import Lineage, Personal
from weir.privacy.masking import MASK
from weir.publish.releases import current_release
from weir.state import runs, warehouse
from weir.state.home import Home
from weir.text.terminal import some

ABOUT_CODE = re.compile(r"^\s*(Binder|Catalog|Compilation|Parser) Error", re.MULTILINE)
"""Such an error comes before any row is read."""


@dataclass(frozen=True)
class State:
    """Of the copy, before or after the build."""

    marks: set[tuple[str, str]] = field(default_factory=set)
    personal_feeds: set[str] = field(default_factory=set)
    feeds: dict[str, str | None] = field(default_factory=dict)
    """Each with the name that it had before."""
    quarantine: Path | None = None
    is_readable: bool = True


def next_build(real: Home, variables: str | None, limit: int) -> Diff:
    options = ["--no-use-colors", *([f"--vars={variables}"] if variables else [])]
    with stand_in() as place:
        copy, project = place.home, place.dbt("parse", *options)
        left_out = keep_inside(project, copy)
        before = copy_home(real, copy)
        was, last_run = _state(copy, "before"), runs.latest_id(copy)
        warned = _warnings(runs.latest(copy)) if last_run else []
        results = place.dbt("build", *options, manifest=project).results
        now, after = _state(copy, "after"), current_release(copy.published)
        is_recorded = runs.latest_id(copy) != last_run
        errors = _errors(results, has_personal=bool(was.marks | now.marks), with_hooks=not is_recorded)
        if not is_recorded:
            hint = "If weir's hooks are missing from dbt_project.yml, see what to add: weir link"
            raise WeirError("\n".join(["The build on the copy did not reach its end.", *(errors or [hint])]))
        record = runs.latest(copy)

        notes = _notes(record, warned, left_out)
        found, moves = [], []
        if after and record.get("is_new_release"):
            sides = [(home, side) for home, side in ((real, before), (copy, after)) if side]
            hides = privacy.disagree([(side, privacy.withheld_in(home, side)) for home, side in sides])
            notes += [COUNTS_ONLY] if hides else []
            found = tables.compare(before, after, declared_keys(project.flat_graph), limit, with_values=not hides)
        if not (was.is_readable and now.is_readable):
            notes.append("The quarantine is not compared, as a failed build has left it unreadable.")
        elif now.quarantine and "feeds" in record:
            with warehouse.connect(copy.warehouse) as connection:
                moves = quarantine.moves(connection, was.quarantine, now.quarantine, _open_feeds(was, now), limit)

        def worded(text: str) -> str:
            """A finding may name a value of a column that was personal until now."""
            for finding in record.get("findings", []) if was.marks - now.marks else []:
                text = text.replace(finding["message"].partition("\n")[0], MASK)
            return text.replace(str(copy.root), str(real.root))

        groups = record.get("groups", []) if "feeds" in record else []
        return Diff(
            title=f"From release {before.id} to the next build" if before else "The first build",
            tables=found,
            unchanged=len(after.tables.keys() - {table.name for table in found}) if after else 0,
            notes=notes,
            quarantine=moves,
            # The other lines may show rows, masked by the new code alone. A build that could not start read none.
            blockers=[worded(b.partition("\n")[0] if "feeds" in record else b) for b in record["blockers"]],
            errors=[worded(error) for error in errors],
            held_back=[worded(f"{g['name']} ({some(g['tables'])}): {g['reason']}") for g in groups if g["reason"]],
        )


def _state(home: Home, name: str) -> State:
    if not home.warehouse.exists():
        return State()
    with warehouse.connect(home.warehouse) as connection:
        if not warehouse.has_table(connection, "weir_state._models"):
            return State()
        personal, contracts = Personal(Lineage(connection)), warehouse.stored_contracts(connection)
        file = home.root / f"{name}.parquet" if warehouse.has_table(connection, "audit.quarantine") else None
        return State(
            marks={(table, column) for table, columns in personal.marks.items() for column in columns},
            personal_feeds={feed for feed in contracts if personal.of_feed(feed) != set()},
            feeds={feed: contract.settings.renamed_from for feed, contract in contracts.items()},
            quarantine=file,
            is_readable=file is None or quarantine.save(connection, file),
        )


def _open_feeds(was: State, now: State) -> set[str]:
    """Those with no personal column on either side, under either name. A shifted record may have one anywhere."""
    personal = was.personal_feeds | now.personal_feeds
    renamed = [{feed, old} for feed, old in now.feeds.items() if old]
    return (was.feeds.keys() | now.feeds.keys()) - personal.union(*(pair for pair in renamed if pair & personal))


def _errors(results: list[Any], has_personal: bool, with_hooks: bool) -> list[str]:
    """weir's own hooks fail for the blockers, which are told apart."""
    errors = []
    for result in results:
        node, message = result.node, (result.message or "").strip()
        is_own = node.resource_type == "operation" and re.search(r"weir\.(start|finish)_build", node.raw_code)
        if node.resource_type == "unit_test" and result.status == "fail":
            errors.append(f"{node.name}:\n{message}")
        elif result.status == "error" and (with_hooks or not is_own):
            is_safe = not has_personal or ABOUT_CODE.search(message)
            errors.append(f"{node.name}:\n{message if is_safe else 'The message may quote a personal value.'}")
    return errors


def _warnings(record: dict[str, Any]) -> list[str]:
    return [check["check_name"] for check in record["checks"] if check["status"] == "warn"]


def _notes(record: dict[str, Any], warned: list[str], left_out: list[str]) -> list[str]:
    sentences = {
        "This includes files that have not landed yet": [f["path"] for f in record.get("files", []) if f["is_new"]],
        "Left for later, as temporary or still being written": record["unfinished_files"],
        "Newly withheld as personal": record.get("newly_withheld", []),
        "These releases would be removed, for holding a column that is now personal": record.get("removed_releases"),
        "These tests would start to warn": [name for name in _warnings(record) if name not in warned],
        "Not run, as they would write outside the copy": left_out,
    }
    return [f"{words}: {some(names)}." for words, names in sentences.items() if names]
