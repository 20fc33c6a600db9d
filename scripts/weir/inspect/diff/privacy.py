"""Whether the values of two releases may be shown. Each holds no column that was personal when it was made."""

from contextlib import suppress
from itertools import permutations

from weir.publish.manifest import Manifest
from weir.publish.purge import MARKS, WITHDRAWN, has_new_marks
from weir.state import runs
from weir.state.home import Home

Withheld = set[str]
"""As `table.column`, in lower case."""


def withheld_in(home: Home, release: Manifest) -> Withheld:
    """The columns that are marked personal, in whichever table, and those that the run found to be made from one."""
    marked = {column for columns in release.provenance.get(MARKS, {}).values() for column in columns}
    names = {f"{table}.{column}" for table in release.tables for column in marked}
    with suppress(OSError, ValueError):
        names |= set(runs.read(home, release.provenance.get("run_id", "")).get("withheld_columns", {}))
    return {name.lower() for name in names} - _columns(release)


def disagree(sides: list[tuple[Manifest, Withheld]]) -> bool:
    """If one takes for personal what another does not, any value of the other may have been made from it."""
    return any(
        WITHDRAWN in other.provenance
        or has_new_marks(other, release.provenance.get(MARKS, {}))
        or withheld & _columns(other)
        for (release, withheld), (other, _) in permutations(sides, 2)
    )


def _columns(release: Manifest) -> set[str]:
    return {f"{table.name}.{column.name}".lower() for table in release.tables.values() for column in table.columns}
