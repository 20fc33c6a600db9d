"""What a source can say of itself, for `weir add`."""

from dataclasses import dataclass, field

from weir.contracts.strict import Record


@dataclass(frozen=True)
class Described:
    settings: Record
    """The feed's settings that the source needs or knows, such as `key` and `extract`."""
    types: dict[str, str] = field(default_factory=dict)
    """A `data_type` for each column that has one at the source. Any other is proposed from its values."""
    required: list[str] = field(default_factory=list)
    """The columns that the source never leaves empty."""
    unbounded: list[str] = field(default_factory=list)
    """The columns of exact numbers whose digits the source does not limit to what a decimal holds."""
