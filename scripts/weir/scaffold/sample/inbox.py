"""Write the files, slip the planted faults in among their rows, and keep the true counts."""

import csv
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from weir.scaffold.sample.faults import PLANS, Outcome
from weir.scaffold.sample.text import Columns, Integers, join

ROWS_PER_FAULT = 50
"""Holds the faults of a file to 2% of it, well under the reject limit."""


@dataclass
class Counts:
    files: int = 0
    received: int = 0
    quarantined: int = 0
    replaced: int = 0
    warned: int = 0
    """Warned rows are also accepted."""

    @property
    def accepted(self) -> int:
        return self.received - self.quarantined - self.replaced


@dataclass(frozen=True)
class Delivery:
    feed: str
    path: str
    planted: Integers
    """The sound rows, in order, that each have a faulty copy just before them."""
    warned: Integers
    """Those of them whose copy is accepted, and so earns money."""
    room: int
    """How many more faults the file can bear."""

    def record_number(self, row: int) -> int:
        return row + 1 + int(np.searchsorted(self.planted, row, side="right"))


class Inbox:
    def __init__(self, rng: Generator, folder: Path, answers: TextIO) -> None:
        self.counts = {feed: Counts() for feed in PLANS}
        self._rng = rng
        self._folder = folder
        self._answers = csv.writer(answers, lineterminator="\n")
        self._answers.writerow(("feed", "path", "record_number", "rule", "column_name", "outcome"))

    def deliver(self, feed: str, day: date, columns: Columns) -> Delivery:
        """Write the sound rows, whose fields are CSV text already, and the faults that are due."""
        rows, plan, counts = pa.table(columns), PLANS[feed], self.counts[feed]
        room, earlier = len(rows) // ROWS_PER_FAULT, counts.warned + counts.quarantined
        faults = plan.faults[earlier : (counts.received + len(rows)) // plan.rows_per_fault][:room]
        planted = np.sort(self._rng.choice(len(rows), len(faults), replace=False))
        path = f"{feed}/{day}.csv" if feed == "web_orders" else f"{feed}/{feed}_{day}.csv"
        warned = planted[[fault.outcome == "warned" for fault in faults]]
        delivery = Delivery(feed, path, planted, warned, room - len(faults))

        (self._folder / feed).mkdir(parents=True, exist_ok=True)
        with (self._folder / path).open("w", encoding="utf-8", newline="\n") as file:
            file.write(",".join(rows.column_names) + "\n")
            written = 0
            for number, (row, fault) in enumerate(zip(planted.tolist(), faults, strict=True), earlier + 1):
                _write(file, rows[written:row])
                spoilt = rows.slice(row, 1).to_pylist()[0]
                for column, value in (plan.own_id | fault.values).items():
                    spoilt[column] = value.format(n=number, stale=day - timedelta(days=10))
                file.write(",".join(spoilt.values()) + "\n")
                self._answer(delivery, delivery.record_number(row) - 1, fault.broken, fault.outcome)
                written = row
            _write(file, rows[written:])

        counts.files += 1
        counts.received += len(rows) + len(faults)
        counts.warned += len(warned)
        counts.quarantined += len(faults) - len(warned)
        return delivery

    def mark_replaced(self, delivery: Delivery, rows: Integers) -> None:
        for row in rows.tolist():
            self._answer(delivery, delivery.record_number(row), (("", ""),), "replaced")
        self.counts[delivery.feed].replaced += len(rows)

    def _answer(self, delivery: Delivery, record: int, broken: tuple[tuple[str, str], ...], outcome: Outcome) -> None:
        self._answers.writerows((delivery.feed, delivery.path, record, *rule, outcome) for rule in broken)


def _write(file: TextIO, rows: pa.Table) -> None:
    for batch in rows.to_batches(max_chunksize=100_000):
        if len(batch):
            file.write("\n".join(join(*batch.columns, separator=",").to_pylist()) + "\n")
