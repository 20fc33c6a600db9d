"""What `weir watch` leaves behind: a line for each build, each remark once, and a bounded number of records."""

import re
import time
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import click

from weir.build import summary
from weir.publish.releases import release_ids
from weir.state.home import Home
from weir.text.terminal import printable

REPEAT_SECONDS = 600
KEPT_RECORDS = 1_000


class Log:
    def __init__(self, home: Home) -> None:
        self._home, self._said, self._routine = home, dict[str, float](), deque[tuple[str, str]]()

    def line(self, text: str) -> None:
        click.echo(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {printable(text)}")

    def remark(self, texts: Iterable[str]) -> bool:
        """Leave out what has been said lately, if only with other numbers. Gives whether anything was new."""
        now = time.monotonic()
        self._said = {shape: then for shape, then in self._said.items() if now - then < REPEAT_SECONDS}
        new = {shape: text for text in texts if (shape := re.sub(r"\b\d[\d,._-]*", "", text)) not in self._said}
        for text in new.values():
            self.line(text)
        self._said |= dict.fromkeys(new, now)
        return bool(new)

    def build(self, record: dict[str, Any], seconds: float) -> None:
        files = [file for file in record.get("files", []) if file["is_new"]]
        rows, rejected = (sum(file[count] for file in files) for count in ("rows_received", "rows_quarantined"))
        release = f"published release {record['release']}" if record.get("is_new_release") else "no new release"
        held = f" Blocked by {len(record['blockers']):,} problem(s): weir status" * bool(record["blockers"])
        lost = sum(change["lost"] for change in record.get("changes", []))
        counts = f"{rows:,} new row(s), {rejected:,} quarantined" + f", {lost:,} taken away" * bool(lost)
        self.line(f"Built in {seconds:.1f} s: {counts}, {release}.{held}")
        for alert in summary.alerts(record):
            self.line(alert)
        is_news = self.remark([*summary.warnings(record), *record["blockers"]])
        self.remark(summary.against_published(record).splitlines())
        if not is_news:
            self._routine.append((record["run_id"], record["release"] if record.get("is_new_release") else ""))
        if len(self._routine) > KEPT_RECORDS:
            run, made = self._routine.popleft()
            if made not in release_ids(self._home.published):
                (self._home.audit / f"{run}.json").unlink(missing_ok=True)
