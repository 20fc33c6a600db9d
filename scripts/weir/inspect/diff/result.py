"""All that a comparison found. It holds no personal value."""

from dataclasses import dataclass, field

from weir.inspect.diff.quarantine import Move
from weir.inspect.diff.tables import TableDiff

COUNTS_ONLY = "What is marked personal has changed, so no example or total is shown."


@dataclass(frozen=True)
class Diff:
    title: str
    tables: list[TableDiff]
    unchanged: int
    """The number of other tables."""
    notes: list[str] = field(default_factory=list)
    quarantine: list[Move] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """dbt's messages, of several lines each."""
    held_back: list[str] = field(default_factory=list)
