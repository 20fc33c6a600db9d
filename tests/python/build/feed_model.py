"""What a random history is made of: contracts, files and decisions, as plain data."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

BAD = "x"
"""A cell that cannot be read as a number."""


def day(number):
    return date(2024, 1, 1) + timedelta(number - 1)


class Row(NamedTuple):
    id: int | str
    n: int | str
    changed: date
    op: str
    ref: int
    city: str


@dataclass(frozen=True)
class Contract:
    """A setting that is None is not listed."""

    files: str = "{date}.csv"
    key: str | None = None
    extract: str | None = None
    latest_by: str | None = None
    deleted_when: str | None = None
    event_time: str | None = None
    when_overwritten: str | None = None
    when_repeated: str | None = None
    encoding: str = "utf-8"
    for_files: tuple[tuple["Name", str], ...] = ()
    """Names that have an encoding of their own."""
    max_n: int | None = None
    max_reject_ratio: float | None = None
    max_loss: float | None = None

    def encoding_of(self, file):
        return dict(self.for_files).get(file.name, self.encoding)


@dataclass(frozen=True)
class Name:
    """A file's name, as the values of its pattern's placeholders. `number` is what `*` stands for."""

    date: "date | None" = None
    version: int = 0
    part: int = 0
    number: int = 0

    def moment(self, pattern):
        """Where the pattern has an hour, `version` stands for it."""
        return self.date and datetime.combine(self.date, time(self.version * ("%H" in pattern)))

    def under(self, pattern):
        when = self.moment(pattern) if "%H" in pattern else self.date
        return pattern.replace("*", str(self.number)).format(date=when, version=self.version, part=self.part)


@dataclass(frozen=True, eq=False)
class File:
    """One delivery. `build` is the number of the build that lands it."""

    name: Name
    revision: int
    rows: tuple[Row, ...]
    build: int

    @property
    def order(self):
        return (self.name.date or date.min, self.name.version, self.name.part, self.name.number, self.revision)

    @property
    def text(self):
        return "".join(",".join(map(str, line)) + "\n" for line in [Row._fields, *self.rows])


@dataclass(eq=False)
class Feed:
    """All that the answer may depend on. `parent` is the feed whose key `ref` refers to."""

    name: str
    contract: Contract
    parent: "Feed | None" = None
    files: list[File] = field(default_factory=list)
    decisions: list[tuple[File, str]] = field(default_factory=list)
    packed: list[tuple[File, int]] = field(default_factory=list)
    """The files that were gzipped after they landed, each with the build that first sees it so."""
    inbox: dict[tuple[Name, bool], File] = field(default_factory=dict)
    """What lies in the inbox, by name and whether it is gzipped."""
    read_as: dict[File, str] = field(default_factory=dict)
    kept_for: dict[File, str] = field(default_factory=dict)
    to_reread: set[File] = field(default_factory=set)
    last_held: set[File] = field(default_factory=set)
    last_published: set[File] = field(default_factory=set)

    def path(self, file):
        return f"{self.name}/{file.name.under(self.contract.files)}"

    def is_in_inbox(self, file):
        return any((there.name, there.rows) == (file.name, file.rows) for there in self.inbox.values())

    def versions(self, name):
        return [file for file in self.files if file.name == name]
