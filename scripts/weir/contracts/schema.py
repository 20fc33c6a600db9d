"""All that a contract may say, whichever file says it. docs/contract.md describes it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from weir.contracts.pull import Pull
from weir.contracts.pull.source import PULLED_FILES
from weir.contracts.reading import ForFiles, Reading
from weir.contracts.spelling import Spelling
from weir.contracts.strict import Names, Record, Strict

Node = Mapping[str, Any]
Graph = Mapping[str, Mapping[str, Node]]

KINDS = {
    "string": "varchar|text|string",
    "integer": "(tiny|small|big)?int|integer",
    "number": r"double|(decimal|numeric) *\( *\d+ *, *\d+ *\)",
} | {name: name for name in ("boolean", "date", "timestamp", "time")}
"""The data types that weir reads, under the names that ODCS has for them."""
PEOPLE = re.compile(
    r"(?<![a-z])(customer|client|user|member|employee|staff|patient|student|guest|contact|person|people|subscriber)s?"
    r"(?![a-z])"
)


def kind_of(data_type: str) -> str | None:
    return next((kind for kind, names in KINDS.items() if re.fullmatch(names, data_type, re.IGNORECASE)), None)


def meta_of(node: Node) -> Record:
    return {**node.get("meta", {}), **node.get("config", {}).get("meta", {})}


def declares_feed(meta: Node) -> bool:
    """Of a source table. Any other is an ordinary one of dbt's."""
    return "files" in meta or "pull" in meta


def plain(value: Any) -> Any:
    """A copy in which YAML's dates are text."""
    return json.loads(json.dumps(value, default=str))


Period = Literal["day", "week", "month"]
Description = Annotated[str, Field(exclude=True)]
"""It is neither stored nor hashed, so an edit to it rebuilds nothing."""
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Schedule(Strict):
    every: Period
    exceptions: list[Weekday | date] = []
    grace_days: int = Field(1, ge=0)
    until: date | None = None
    severity: Literal["warn", "error"] = "warn"


class KnownShift(Strict):
    """A change of unit in the files that `weir add` saw."""

    period: date
    column: str
    level: float = Field(gt=0, allow_inf_nan=False)


class Calibration(Strict):
    """What a replay of the statistical tests found. docs/calibration.md describes it."""

    periods: int | None = Field(None, ge=1)
    z: dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = {}
    known: list[KnownShift] = []


class Periods(Strict):
    """The arguments of `weir.profile`."""

    every: Period | None
    by: str | None


class Control(Strict):
    sidecar: str | None = Field(None, pattern=r"^\.\w+$")
    trailer: str | None = None
    fields: list[Literal["records", "first_key", "last_key", "total"]] = Field(min_length=1)
    total_of: str | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.sidecar) == bool(self.trailer):
            raise ValueError("give either sidecar (an extension, such as .ctl) or trailer (its first field)")
        if ("total" in self.fields) != bool(self.total_of):
            raise ValueError("the field total and the setting total_of (a column) go together")
        return self


class Totals(Strict):
    of: Names = []
    """The columns in which each must add up."""
    without: Names = []
    like: Names = []

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.without or self.like):
            raise ValueError("give without (the columns that totals leave empty) or like (patterns of their text)")
        return self


class NotRecords(Strict):
    """Which lines below the header are not records. docs/totals.md describes it."""

    totals: Totals | None = None
    headers: bool = False
    notes: Names = []
    counts: Names = []
    footers: Names = []
    look_for: list[Literal["totals", "headers", "notes", "footers"]] = ["totals", "headers", "notes", "footers"]


class OlderVersion(Strict):
    version: int
    until: date
    """The last batch date on which a file may follow it."""


class Feed(Reading, Spelling):
    """The `config.meta` of a feed's source table."""

    folder: str | None = Field(None, pattern=r"^[^./][^/]*$")
    """Its folder in the inbox, if that has another name than the feed."""
    for_files: list[ForFiles] = []
    renamed_from: str | None = None
    ignored_columns: Names = []
    extract: Literal["incremental", "full", "events"] = "incremental"
    when_overwritten: Literal["append", "replace"] | None = None
    when_repeated: Literal["count", "ignore"] | None = None
    key: Names = []
    deleted_when: str | None = None
    latest_by: str | None = None
    event_time: str | None = None
    late_after_days: int = Field(0, ge=0)
    time_to_live_hours: float | None = Field(None, gt=0, le=1e6)
    retention_days: int | None = Field(None, ge=1, le=100_000, strict=True)
    schedule: Schedule | None = None
    calibration: Calibration | None = None
    control: Control | None = None
    not_records: NotRecords | None = None
    version: int = Field(1, ge=1)
    older_versions: list[OlderVersion] = []
    owner: str | None = None
    contacts: Names = []
    pull: Pull | None = Field(None, exclude=True)
    """It is neither stored nor hashed, as it changes no verdict."""

    @model_validator(mode="before")
    @classmethod
    def _pulled_files(cls, given: Any) -> Any:
        return {"files": PULLED_FILES} | given if isinstance(given, dict) and given.get("pull") else given


class ColumnSettings(Spelling):
    """The `config.meta` of a staging model's column."""

    aliases: Names = []
    optional: bool = Field(False, strict=True)
    added_in: int | None = Field(None, ge=2)
    personal: bool = Field(False, strict=True)
    same_person: bool | None = Field(None, strict=True)
    unit_column: str | None = None
    from_path: str | None = None


class Column(Strict):
    name: str
    data_type: str
    settings: ColumnSettings
    description: Description = ""

    @property
    def kind(self) -> str | None:
        return kind_of(self.data_type)


@dataclass(frozen=True)
class Rule:
    """A generic test, with its arguments as they were written."""

    test: str
    column: str | None = None
    arguments: Record = field(default_factory=dict)
    severity: str = "error"
    where: str | None = None
    name: str | None = None

    def place(self, table: str) -> str:
        return f"{table}.{self.column}" if self.column else table

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}: {value}" for name, value in self.arguments.items())
        parts = [self.test, arguments and f"({arguments})", self.where and f"where {self.where}"]
        return " ".join(filter(None, [*parts, "as a warning" if self.severity == "warn" else None]))


class Contract(Strict):
    feed: str
    file: str
    settings: Feed
    columns: list[Column]
    rules: list[Rule] = []
    description: Description = ""
    grain: Description = ""
    """The staging model's description."""
    relations: dict[str, str] = {}
    """The SQL names of the feed's `raw`, `screened`, `deliveries` and `staging` tables, if it is in a project."""

    @property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def has_personal_columns(self) -> bool:
        return any(column.settings.personal for column in self.columns)

    @property
    def path_columns(self) -> list[str]:
        """The placeholders of `files` that columns are filled from, in the order of a delivery's `path_values`."""
        return sorted({column.settings.from_path for column in self.columns if column.settings.from_path})

    @property
    def deletes(self) -> bool:
        return self.settings.extract == "full" or bool(self.settings.deleted_when)

    @property
    def headers(self) -> list[str]:
        """Every name that a file may give one of its columns."""
        names = [name for column in self.columns for name in (column.name, *column.settings.aliases)]
        return names + self.settings.ignored_columns
