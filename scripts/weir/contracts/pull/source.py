"""What the settings of all sources share."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from weir.contracts.strict import Strict

PULLED_FILES = "{date:%Y-%m-%d_%H%M%S}_{version}.*"
"""The pattern of the names that weir gives to the rows that it pulls."""


def _variable(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("give the name of an environment variable, such as SHOP_DB, and not its value")
    return name


Variable = Annotated[str, AfterValidator(_variable)]
"""The name of an environment variable that holds a secret. The name of every such setting ends in `_env`."""


class Source(Strict):
    """A feed's `pull`. The module of `weir.ingest.pull` that is named after its type does the work."""

    type: str
    brings_files: ClassVar[bool] = False
    """They keep their own names, so the contract must give `files`."""

    def extra(self) -> str:
        """The one of weir's extras that has its client."""
        return self.type

    def mistakes(self, feed: Any) -> Iterator[str]:
        """The rules that the feed's other settings break, which they must keep for no row to be lost or doubled."""
        yield from ()
