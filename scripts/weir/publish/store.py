"""What the publisher asks of the place that holds the marts' rows. Manifests and links are files for any store."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from weir.errors import WeirError
from weir.publish.manifest import Column, Manifest, Part, Table
from weir.publish.mart import Mart
from weir.publish.releases import exclusively
from weir.state.permissions import for_others

Item = TypeVar("Item")
Result = TypeVar("Result")


class QueryError(WeirError):
    """Another engine was reached, and failed the query. DuckDB raises its own errors."""


class Store(ABC):
    published: Path
    """The folder with the manifests."""
    no_release: str
    """What to say when nothing has been published."""

    @abstractmethod
    def query(self, sql: str) -> tuple[list[Column], Sequence[Sequence[Any]]]:
        """Run a query where the marts are built."""

    @abstractmethod
    def relation(self, release: Manifest, table: Table) -> str:
        """A bracketed query for a released table, which `query` can read."""

    @abstractmethod
    def hash_parts(self, relation: str, columns: list[Column], key: str) -> dict[str, Part]:
        """Count and hash the rows for each value of the SQL expression `key`, in one scan."""

    @abstractmethod
    def combine(self, columns: list[Column], parts: Collection[Part]) -> str:
        """The hash of all the parts' rows together."""

    @abstractmethod
    def write(self, marts: list[Mart], plan: Manifest, current: Manifest | None) -> Manifest:
        """Keep the rows of a planned release, unseen by readers. Returns what its manifest must say."""

    @abstractmethod
    def repair(self, marts: list[Mart], current: Manifest) -> None:
        """Write again what the current release has lost. The marts hold the same rows as it should."""

    @abstractmethod
    def damage(self, release: Manifest) -> str | None:
        """What a release has lost, in words. None if it is whole."""

    @abstractmethod
    def show(self, release: Manifest) -> None:
        """Switch readers, and the `current` link, to a recorded release in one step."""

    def prepare(self, release: Manifest) -> None:  # noqa: B027
        """Do beforehand whatever might fail in `show`. A new release is still in staging."""

    def sweep(self, has_lost_one: bool) -> None:  # noqa: B027
        """Delete the rows that no release has any longer, if they do not go with a release's folder."""

    @contextmanager
    def locked(self, verb: str) -> Iterator[None]:
        """Around each publish and rollback. A store adds its own recovery, and says what it could not `verb`."""
        with for_others(), exclusively(self.published):
            yield

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """A store may do several at once."""
        return list(map(function, items))
