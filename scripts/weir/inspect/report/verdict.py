"""The first screen. It needs only the run's record and the published folder."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from weir.build import summary
from weir.build.advice import INDENT
from weir.build.summary import Record
from weir.publish.manifest import Manifest
from weir.publish.releases import current_release, release_ids
from weir.text.terminal import printable


@dataclass(frozen=True)
class Verdict:
    headline: str
    tone: str
    release: Manifest | None
    """The one that readers see."""
    switched_from: str | None
    """The release that a rollback took them from."""
    warnings: list[str]
    changes: list[str]


def of_run(record: Record, published: Path) -> Verdict:
    release, switched_from = current_release(published), None
    headline, tone = outcome(record)
    if release and release.id != record["release"] and release.provenance.get("run_id") != record["run_id"]:
        switched_from = record["release"]
        how = "Rolled back" if switched_from and release.id < switched_from else "Switched since this build"
        headline, tone = f"{how}: readers see release {release.id}", "bad" if tone == "bad" else "warn"
    elif release and "is_new_release" not in record and release.id < (newest := release_ids(published)[-1]):
        switched_from = newest
    warnings = [warning.removeprefix("Warning: ") for warning in summary.warnings(record)]
    changes = [line.removeprefix("- ") for line in summary.against_published(record).splitlines()[1:]]
    return Verdict(headline, tone, release, switched_from, warnings, changes)


def outcome(record: Record) -> tuple[str, str]:
    """What came of a run, and the tone to say it in."""
    if record["outcome"] == "partial":
        return "Nothing was published: only a whole dbt build publishes, or weir publish", "warn"
    if record["outcome"] == "failed" and "is_new_release" not in record:
        return "The build failed, and nothing was published", "bad"
    is_new = record["outcome"] == "published" or record.get("is_new_release")
    words = f"Published release {record['release']}" if is_new else "Nothing changed, so there is no new release"
    if record["outcome"] != "failed":
        return words, "good"
    behind = sum(bool(group["reason"]) for group in record["groups"])
    if not behind:
        return f"{words}, but the build failed", "bad"
    return f"{words}. {behind} of {len(record['groups'])} groups {'is' if behind == 1 else 'are'} held back", "bad"


def blocks(message: str) -> Iterator[tuple[bool, str]]:
    """Each line of prose, and each run of indented lines, with whether it is the latter."""
    for is_code, lines in groupby(printable(message).split("\n"), lambda line: line.startswith(INDENT)):
        text = "\n".join(lines)
        yield from [(True, textwrap.dedent(text))] if is_code else [(False, line) for line in text.split("\n")]
