"""What each group of a release's tables was made from."""

from typing import Any

from weir.contracts.published import DEFAULT_GROUP, GROUPS_TABLE, QUALITY
from weir.publish.manifest import Manifest

GROUPS = "groups"
"""Their key in a manifest. One without it has the default group alone."""
MADE_FROM = ("run_id", "code", "vars", "contracts", "deliveries")


def groups_of(release: Manifest) -> dict[str, dict[str, Any]]:
    """By name: its `tables`, and all of `MADE_FROM`. weir's own tables are in no group."""
    if isinstance(groups := release.provenance.get(GROUPS), dict):
        return groups
    tables = sorted(release.tables.keys() - {*QUALITY, GROUPS_TABLE})
    return {DEFAULT_GROUP: {name: release.provenance.get(name, {}) for name in MADE_FROM} | {"tables": tables}}
