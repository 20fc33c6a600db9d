"""Calibrate a feed that has been built, and give its contract's new text."""

from dataclasses import dataclass
from pathlib import Path

from weir.contracts import Contract, load_contracts
from weir.contracts.loading import find_contract, tests_of
from weir.contracts.propose.calibration import candidates, editing
from weir.contracts.propose.calibration.calibrating import FEWEST_PERIODS, calibrate, setting_lines, written
from weir.contracts.propose.calibration.history import History
from weir.contracts.rules import rule_of
from weir.contracts.schema import Rule, plain
from weir.dbt.project import find_home
from weir.dbt.scratch import scratch
from weir.errors import WeirError
from weir.state import warehouse


@dataclass(frozen=True)
class Revision:
    file: Path
    before: str
    after: str
    notes: list[str]


def revise(feed: str) -> Revision:
    home = find_home()
    with scratch() as place:
        graph = place.parse().flat_graph
    contract = find_contract(load_contracts(graph), feed)
    roles = {(m.get("weir_feed"), m.get("weir_role")): m for n in graph["nodes"].values() if (m := n["config"]["meta"])}
    if (feed, "monitor") not in roles:
        raise WeirError(
            f"{feed} is not monitored. Add profile_{feed}.sql and monitor_{feed}.sql: see docs/monitoring.md."
        )
    own = [rule_of(test) for test in tests_of(contract, graph) if "weir_monitor" in test["config"]["meta"]]
    settings, periods = contract.settings.written(), plain(roles[feed, "profile"]["weir_periods"])
    periods["every"] = periods["every"] or settings.get("schedule", {}).get("every", "day")
    earlier = contract.settings.calibration

    with warehouse.open_built(home) as connection:
        built = warehouse.built_contract(connection, feed)
        if _shape(built) != _shape(contract):
            raise WeirError(f"The columns of {feed} have changed since the last build. Run: dbt build")
        blocking = "select min(period) from audit.findings where feed = ? and status = 'blocking'"
        if period := warehouse.value(connection, blocking, feed):
            raise WeirError(f"A finding of {period} blocks {feed}. Correct or accept it, and build first: weir status")
        columns = [{"name": c.name, "data_type": c.data_type, "meta": c.settings.written()} for c in contract.columns]
        history = History(connection, settings, columns, built.relations, periods)
        if len(history.sizes) < FEWEST_PERIODS:
            raise WeirError(
                f"{feed} has rows in {len(history.sizes)} {periods['every']}(s), and calibrating takes "
                f"{FEWEST_PERIODS}. Until then its tests keep their limits."
            )
        # Only the first time, so that a test which somebody has deleted stays away.
        proposed = [] if earlier and earlier.periods else _lacking(history, own)
        accepted = "select list(period) from audit.findings where feed = ? and status = 'accepted'"
        calibration = calibrate(history, proposed, own, warehouse.value(connection, accepted, feed) or ())

    file = place.project / contract.file
    before = file.read_bytes().decode()
    text = before.replace("\r\n", "\n")
    kept = {"known": [each.model_dump() for each in earlier.known]} if earlier else {}
    table = ["sources", "raw", "tables", feed]
    meta = [*table, "config", "meta"] if editing.find(text, [*table, "config", "meta"]) else [*table, "meta"]
    lines, notes = setting_lines(kept | calibration.setting), list(calibration.notes)
    try:
        text = editing.with_setting(text, meta, "calibration", lines)
    except editing.TangledError:
        advice = f"{contract.file} shares the settings of {feed} by a YAML anchor. Add this to them:\ncalibration:"
        raise WeirError("\n  ".join([advice, *lines])) from None
    for rule in calibration.tests:
        try:
            text = editing.with_test(text, _path(contract, rule), written(rule, history.weir))
        except editing.TangledError:
            notes.append(f"Add by hand, to {rule.place(f'stg_{feed}')}: {written(rule, history.weir)}")
    return Revision(file, before, text.replace("\n", "\r\n") if "\r\n" in before else text, notes)


def _lacking(history: History, own: list[Rule]) -> list[Rule]:
    """A test that stands on chosen columns is not also put on the model. Nothing that is added blocks."""
    ignored = candidates.labels(history.connection, history.columns, "replayed", history.settings.get("key", []))
    has = {(rule.test.removeprefix("weir."), column) for rule in own for column in (rule.column, None)}
    fitting = [
        *candidates.by_type(history.settings, history.columns, ignored),
        *candidates.by_history(history, ignored),
    ]
    return [
        Rule(rule.test, rule.column, rule.arguments, "warn")
        for rule in fitting
        if (rule.test.removeprefix("weir."), rule.column) not in has
    ]


def _shape(contract: Contract) -> object:
    return [(column.name, column.data_type) for column in contract.columns]


def _path(contract: Contract, rule: Rule) -> list[str]:
    return ["models", f"stg_{contract.feed}", *(["columns", rule.column] if rule.column else [])]
