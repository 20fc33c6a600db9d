"""A verdict, for the person who made the file."""

from collections.abc import Iterator
from pathlib import Path

from weir.inspect.check.verdict import Verdict
from weir.privacy.masking import Row
from weir.text import terminal

SHOWN_PER_RULE = 10
SHOWN_CHARACTERS = 60


def describe(file: Path, patterns: list[str], verdict: Verdict, failures: list[Row]) -> str:
    sections = [
        _failures([failure for failure in failures if failure["severity"] == "error"], "Would be quarantined:"),
        _failures([failure for failure in failures if failure["severity"] == "warn"], "Would pass with a warning:"),
        "\n".join(_outcome(file, patterns, verdict)),
    ]
    return terminal.printable("\n\n".join(section for section in sections if section))


def _outcome(file: Path, patterns: list[str], verdict: Verdict) -> Iterator[str]:
    counts = {
        "accepted": verdict.rows_accepted,
        "quarantined": verdict.rows_quarantined,
        "replaced by another with the same key": verdict.rows_replaced,
        "deleted": verdict.rows_deleted,
        "held": verdict.rows_held,
        "skipped as not records": verdict.rows_skipped,
    }
    yield f"{file.name} {'passes' if verdict.passed else 'fails'} the contract of {verdict.feed}."
    if verdict.status != "accepted":
        yield f"The whole file would be {verdict.status}: {(verdict.reason or '').rstrip('.')}."
    if verdict.status != "refused":
        fates = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
        yield f"Of {verdict.rows_received:,} row(s): {fates}." if fates else "It has no rows."
    for column in verdict.repeated:
        yield f"The build would fail: {column} must be unique, and the file repeats a value."
    if verdict.warnings:
        yield f"Warning: {verdict.warnings}."
    if not verdict.picked_up:
        yield f"Rename it before you deliver it: a build picks up only {' or '.join(patterns)}, not this name."
    yield from (f"Not checked: {what}." for what in verdict.unchecked)


def _failures(failures: list[Row], title: str) -> str:
    if not failures:
        return ""
    rows = [
        {
            "record": failure["record_number"],
            "column": failure["column_name"],
            "value": _shortened(failure["value"] or ""),
            "rule": failure["rule"],
            "reason": failure["reason"],
        }
        for failure in failures
    ]
    totals = {(failure["rule"], failure["column_name"] or "the row"): failure["rows_with_rule"] for failure in failures}
    more = [
        f"In all, {total:,} rows break {rule} on {column}; --json lists each."
        for (rule, column), total in totals.items()
        if total > SHOWN_PER_RULE
    ]
    return "\n".join([title, terminal.table(rows), *more])


def _shortened(value: str) -> str:
    return value if len(value) <= SHOWN_CHARACTERS else value[: SHOWN_CHARACTERS - 3] + "..."
