"""What one publish tells the next, outside any release. Losing it costs time and nothing else."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from weir.publish.survey import Seen

MEMORY = ".memory.json"


@dataclass(frozen=True)
class Memory:
    stamps: dict[str, Seen] = field(default_factory=dict)
    """By table."""
    database: str = ""
    """The seal of `marts.duckdb` as it was written."""


def recall(folder: Path) -> Memory:
    try:
        return Memory(**json.loads((folder / MEMORY).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return Memory()


def note(folder: Path, memory: Memory) -> None:
    (folder / MEMORY).write_text(json.dumps(vars(memory)))
