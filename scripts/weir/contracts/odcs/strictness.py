"""Compare two sets of rules by what they let through."""

from collections.abc import Iterator
from dataclasses import replace

from weir.contracts.arguments import TESTS, Limits, in_utc
from weir.contracts.odcs.defaults import REJECT_LIMIT
from weir.contracts.schema import Contract, Rule

BOUNDED = [test for test, arguments in TESTS.items() if issubclass(arguments, Limits)]
LOWER, UPPER = ("min", "above"), ("max", "below", "ratio", "days")
RELIED_ON = ("not_null", "unique", "relationships")
"""What a reader's joins and counts take for granted."""


def changes(old: Contract, new: Contract) -> Iterator[tuple[Rule, str, bool, bool]]:
    """Each rule added or removed, and whether that breaks a sender, and a reader."""
    before, after = _single_rules(old), _single_rules(new)
    had, has = {None, *old.by_name}, {None, *new.by_name}
    for rule in before:
        if rule not in after and rule.column in has:
            yield rule, "removed", False, rule.test in RELIED_ON and not _follows(rule, after)
    for rule in after:
        if rule not in before:
            # Files so far have no values in a new column, and a null passes most rules.
            applies = rule.column in had or rule.test in ("not_null", "weir.max_null_ratio")
            yield rule, "added", applies and not _follows(rule, before), False


def _single_rules(contract: Contract) -> list[Rule]:
    """The rules with one bound each, those that go without saying included."""
    rules = [*contract.rules, *(Rule("not_null", name) for name in contract.settings.key)]
    if all(rule.test != REJECT_LIMIT.test for rule in rules):
        rules.append(REJECT_LIMIT)
    found: list[Rule] = []
    for rule in rules:
        arguments = {name: value for name, value in rule.arguments.items() if value is not None}
        if isinstance(arguments.get("values"), list):
            arguments["values"] = sorted(arguments["values"], key=str)
        if "to" in arguments:
            arguments["to"] = arguments["to"].replace('"', "'")
        for part in [{name: arguments[name]} for name in arguments] if rule.test in BOUNDED else [arguments]:
            if (single := replace(rule, arguments=part, name=None)) not in found:
                found.append(single)
    return found


def _follows(rule: Rule, others: list[Rule]) -> bool:
    """Whether whatever passes the others passes the rule. A warning passes everything."""
    return rule.severity == "warn" or any(
        (other.test, other.column, other.severity) == (rule.test, rule.column, "error")
        and other.where in (None, rule.where)
        and _is_within(other, rule)
        for other in others
    )


def _is_within(inner: Rule, outer: Rule) -> bool:
    if inner.arguments == outer.arguments:
        return True
    if inner.test == "accepted_values":
        return set(map(str, inner.arguments["values"])) <= set(map(str, outer.arguments["values"]))
    if not inner.test.startswith("weir.") or len(inner.arguments) != 1 or len(outer.arguments) != 1:
        return False
    ((name, limit),), ((outer_name, outer_limit),) = inner.arguments.items(), outer.arguments.items()
    limit, outer_limit = (
        str(in_utc(each)).replace("T", " ") if isinstance(each, str) else each for each in (limit, outer_limit)
    )
    if isinstance(limit, str) != isinstance(outer_limit, str) or "{" in f"{limit}{outer_limit}":
        return False
    is_lower = name in LOWER and outer_name in LOWER
    if not is_lower and not (name in UPPER and outer_name in UPPER):
        return False
    if limit == outer_limit:
        return name in ("above", "below") or name == outer_name
    return bool(limit > outer_limit) == is_lower
