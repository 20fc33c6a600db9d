"""Read the statistical tests' verdicts from the audit, and put them into words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build.advice import decision, to_paste
from weir.state import warehouse

Finding = Mapping[str, Any]
SHOWN = 5


def of_run(connection: Connection, run_number: int | None) -> list[dict[str, Any]]:
    """Those that block, and the warnings that this build is the first to see.

    Only the first few are shown, so other periods and columns come before more of the same, and then the latest.
    """
    query = """
        select feed, check_name, test, column_name, period, subject, status, message, path from (
            select *,
                row_number() over (partition by status, feed, period order by check_name, column_name, subject) as turn
            from audit.findings
            where status = 'blocking' or (status = 'warning' and raised_in = ?)
        )
        order by status, turn, row_number() over (partition by status, turn, feed, column_name order by period desc),
            period desc, feed
    """
    return warehouse.records(connection, query, run_number)


def judged_checks(connection: Connection) -> set[str]:
    """The tests that had enough data for their latest closed period."""
    query = """
        select check_name from audit.verdicts where status <> 'open' group by check_name, period
        qualify row_number() over (partition by check_name order by period desc nulls last) = 1
            and bool_or(status <> 'too_little_data')
    """
    return {name for (name,) in connection.execute(query).fetchall()}


def warnings(findings: Sequence[Finding]) -> Iterator[str]:
    raised = [finding for finding in findings if finding["status"] == "warning"]
    for finding in raised[:SHOWN]:
        yield f"Warning: {sentence(finding)}"
    if len(raised) > SHOWN:
        yield f"Warning: audit.findings has {len(raised) - SHOWN:,} more new finding(s)."


def blockers(findings: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    """One for each test, with its name. The command names only the files of the findings that are shown."""
    by_test: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding["status"] == "blocking":
            by_test.setdefault(finding["check_name"], []).append(finding)
    for name, found in by_test.items():
        shown = found[: 2 * SHOWN]
        lines = [sentence(finding) for finding in shown]
        if len(found) > len(shown):
            lines.append(f"audit.findings has {len(found) - len(shown):,} more.")
        accept = decision("accept", *sorted({finding["path"] for finding in shown}))
        lines.append(to_paste("Deliver corrected data or, if it is right as it is", accept))
        if found[0]["test"] == "missing_segment":
            lines.append("If a segment has ended for good, list it under the test's argument retired.")
        yield name, "\n".join(lines)


def sentence(finding: Finding) -> str:
    place = ", ".join(str(part) for part in (finding["feed"], finding["period"]) if part)
    return f"In {place}: {finding['message']} ({finding['test']})."
