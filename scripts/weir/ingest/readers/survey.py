"""What a reader of nested files notes for `weir add`, which turns it into settings."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Survey:
    records: str | None = None
    """The path of the records, where the reader found it by itself."""
    lists: set[str] = field(default_factory=set)
    """The dotted names within records that hold several children somewhere."""
    singles: set[str] = field(default_factory=set)
    """Those that hold one child, outside any list, somewhere."""
    parent_values: dict[str, str] = field(default_factory=dict)
    """The name of each value of a record's parents, and the name of its parent."""
    repeated: set[str] = field(default_factory=set)
    """Those to which a parent gives two values."""
    parents: Counter[str] = field(default_factory=Counter)
    """How often each parent occurs."""
