"""Find the deliveries that a new file begins with, as a log does, or a copy that landed before it was whole."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from weir.contracts import Contract
from weir.ingest.landing.content import Content
from weir.ingest.landing.log import Delivery

LOOKED_BACK = 100
"""How many of a name's versions, and of a feed's undated files, a file may have grown from."""


@dataclass(frozen=True)
class Forerunners:
    """What a file could have grown from."""

    versions: list[Delivery]
    """Those of its name, the latest first."""
    renamed: list[Delivery]

    @property
    def sizes(self) -> list[int]:
        return [each.size or 0 for each in (*self.versions, *self.renamed)]


class Growth:
    """Deliveries with one `grown_from` are a run: each is the beginning of the longest."""

    def __init__(self) -> None:
        self.undated: dict[str, deque[Delivery]] = defaultdict(lambda: deque(maxlen=LOOKED_BACK))
        self.longest: dict[int, int] = defaultdict(int)
        """The size that each run has reached. Only a file of that size can grow on."""

    def note(self, delivery: Delivery) -> None:
        self.longest[delivery.grown_from] = max(self.longest[delivery.grown_from], delivery.size or 0)
        if not delivery.batch_date and delivery.size:
            self.undated[delivery.feed].append(delivery)

    def forerunners(self, contract: Contract, placed: dict[str, Any], versions: list[Delivery]) -> Forerunners:
        """Where rows are appended, a log may have been rotated, or a copy of it may have stalled since it landed."""
        if contract.settings.key or contract.settings.extract == "full":
            return Forerunners(versions[-1:], [])
        files = self.undated[contract.feed]
        others = [one for one in files if one.name != placed["name"] and one.path_values == placed["path_values"]]
        return Forerunners(versions[::-1][: 1 if placed.get("batch_date") else LOOKED_BACK], others)

    def sources(
        self, forerunners: Forerunners, content: Content, has_left: Callable[[Delivery], bool]
    ) -> tuple[list[Delivery], list[Delivery]]:
        """The versions and the files of other names that it continues. A version with other bytes ends the search."""

        def begins(delivery: Delivery) -> bool:
            return delivery.content in content.beginnings

        def can_grow(delivery: Delivery) -> bool:
            return delivery.size == self.longest[delivery.grown_from]

        renamed = filter(can_grow, filter(begins, forerunners.renamed))
        return (
            list(filter(can_grow, takewhile(begins, forerunners.versions))),
            [each for each in renamed if each.content == content.sha256 or has_left(each)],
        )
