"""Replay a feed's tests, and those that it might have, and say what its contract should hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from weir.contracts.arguments import is_jinja
from weir.contracts.propose.calibration import candidates, limits
from weir.contracts.propose.calibration.history import History, Score
from weir.contracts.schema import Rule
from weir.contracts.strict import Record
from weir.dbt.macros import Macros
from weir.scaffold.writing import as_yaml

FEWEST_PERIODS, MOST_PERIODS = 14, 400
SHOWN = 5


@dataclass(frozen=True)
class Calibration:
    tests: list[Rule]
    """Those of the proposed ones that could judge any period."""
    setting: Record
    known: list[Record]
    """The findings of the proposed tests that would block."""
    notes: list[str]


def calibrate(
    history: History, proposed: Sequence[Rule], own: Sequence[Rule] = (), accepted: Collection[date] = ()
) -> Calibration:
    """`own` are the contract's statistical tests. One that has a z of its own, or takes none, is left to itself.

    The `accepted` periods blocked, so they are not ordinary and raise no limit.
    """
    periods, every = list(history.sizes)[-MOST_PERIODS:], history.periods["every"]
    free = [rule for rule in own if "z" not in rule.arguments and not is_jinja(rule.arguments)]
    rules = [candidates.sized(history, rule) for rule in proposed] + [r for r in free if "z" in history.declared(r)]
    blocking = [rule for rule in rules[: len(proposed)] if rule.severity == "error"]
    older = history.scores(blocking, min(history.sizes)) if blocking and len(periods) < len(history.sizes) else []
    scores = history.scores(rules, periods[0])
    z = limits.choose(score for score in scores if score.period not in accepted)
    judging = {score.rule for score in scores}
    return Calibration(
        [rule for place, rule in enumerate(rules[: len(proposed)]) if place in judging],
        {"periods": len(periods)} | ({"z": z} if z else {}),
        # A build leaves out the rows that it quarantines, so its scores may differ a little.
        [_known(each) for each in older or scores if each.blocks and each.score > 0.8 * z.get(each.name, each.z)],
        [
            f"The statistical tests were replayed on {len(periods)} {every}s.",
            *faults(scores, z),
            *silenced(scores, z),
        ],
    )


def silenced(scores: Sequence[Score], z: dict[str, int]) -> list[str]:
    """A person must see the findings that are taken for noise, as they may be faults."""
    periods: dict[str, set[str]] = {}
    for score in scores:
        if score.z <= score.score < z.get(score.name, 0):
            periods.setdefault(score.name, set()).add(str(score.period))
    return [
        f"With z {z[name]}, {name} no longer finds {', '.join(sorted(days)[-5:])}{' and more' * (len(days) > 5)}. "
        "If that was a fault, delete this limit."
        for name, days in sorted(periods.items())
    ]


def faults(scores: Sequence[Score], z: dict[str, int]) -> list[str]:
    """The periods that are findings under the new limits too, the worst first."""
    names: dict[date, dict[str, None]] = {}
    for score in sorted(scores, key=lambda score: -score.score / score.z):
        if score.score >= z.get(score.name, score.z):
            names.setdefault(score.period, {})[score.name] = None
    notes = [f"{period} looks like a fault ({', '.join([*each][:3])})." for period, each in names.items()]
    return notes[:SHOWN] + [f"So do {len(notes) - SHOWN} more, which the build lists."] * (len(notes) > SHOWN)


def _known(score: Score) -> Record:
    return {"period": score.period, "column": score.name.rpartition(".")[0], "level": float(f"{score.observed:.3g}")}


def written(rule: Rule, weir: Macros) -> str:
    """A test as one line of YAML."""
    body: Record = {"arguments": rule.arguments} if rule.arguments else {}
    body |= {"config": {"severity": rule.severity}} if rule.severity != weir.usual_severity(rule.test) else {}
    return f"{rule.test}: {as_yaml(body)}" if body else rule.test


def setting_lines(setting: Record) -> list[str]:
    """The entries of `calibration`, with a line for each limit."""
    lines = [f"periods: {setting['periods']}"] if "periods" in setting else []
    own = [f"  {as_yaml(name)}: {z}" for name, z in setting.get("z", {}).items()]
    known = [f"  - {as_yaml(each)}" for each in setting.get("known", [])]
    lines += ["z:"] * bool(own) + own
    return (
        lines
        + ["known:  # These changes of unit only warn. Other data in their place can block."] * bool(known)
        + known
    )
