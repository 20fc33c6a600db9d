"""Compare two releases, with no need of the warehouse."""

from weir.errors import WeirError
from weir.inspect.diff import privacy, tables
from weir.inspect.diff.keys import Keys, declared_keys
from weir.inspect.diff.result import COUNTS_ONLY, Diff
from weir.publish import releases
from weir.publish.manifest import Manifest
from weir.state.home import Home


def between(home: Home, first: str, second: str, limit: int) -> Diff:
    before, after = _find(home, first), _find(home, second)
    changed, notes = tables.changed_tables(before, after), []
    keys = _keys() if any(name in before.tables and name in after.tables for name in changed) else {}
    if keys is None:
        notes.append("dbt cannot read the project, so its keys are not known. See why: dbt parse")
    # A column of either may have become personal since.
    sides = [before, after, releases.list_releases(home.published)[-1]]
    hides = privacy.disagree([(side, privacy.withheld_in(home, side)) for side in sides])
    notes += [COUNTS_ONLY] if hides and changed else []
    found = tables.compare(before, after, keys or {}, limit, with_values=not hides)
    return Diff(f"From release {before.id} to release {after.id}", found, len(after.tables.keys() - changed), notes)


def _find(home: Home, name: str) -> Manifest:
    """A pin comes before an id that looks the same."""
    known = {"current": releases.current_id(home.published)} | releases.pins(home.published)
    if not (id := known.get(name, name)) or id.zfill(6) not in releases.release_ids(home.published):
        raise WeirError(f"No release or pin '{name}' in {home.published}. See those that are kept: weir releases")
    return releases.find_release(home.published, id)


def _keys() -> Keys | None:
    from weir.dbt.scratch import scratch  # Importing dbt costs more than most comparisons.

    try:
        with scratch() as place:
            return declared_keys(place.parse().flat_graph)
    except WeirError:
        return None
