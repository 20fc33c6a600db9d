"""Remove the earlier releases that hold a column which has since become personal."""

from pathlib import Path

from weir.publish.manifest import Manifest
from weir.publish.mart import Mart
from weir.publish.releases import current_id, discard, list_releases, pins

Marks = dict[str, list[str]]
"""The columns that each model marks personal."""
MARKS = "personal"
"""Their key in a manifest."""


def purge(published: Path, marts: list[Mart], marks: Marks) -> tuple[list[str], dict[str, list[str]]]:
    """Give the releases removed, and each pin that saved one, with the columns at fault."""
    if not any(marks.values()) and not any(mart.personal for mart in marts):
        return [], {}
    removed, pinned = [], pins(published)
    exposed: dict[str, list[str]] = {}
    for release in list_releases(published):
        if release.id != current_id(published) and (columns := _personal_columns(release, marts, marks)):
            exposed |= {name: columns for name, id in pinned.items() if id == release.id}
            if release.id not in pinned.values():
                discard(published, release.id)
                removed.append(release.id)
    return removed, exposed


def has_new_marks(release: Manifest, marks: Marks) -> bool:
    then = release.provenance.get(MARKS)
    return isinstance(then, dict) and any(set(marks.get(model, [])) - set(then[model]) for model in then)


def _personal_columns(release: Manifest, marts: list[Mart], marks: Marks) -> list[str]:
    """A column that no mart has any longer cannot be traced, so it counts if a mark was added after its release."""
    is_outdated = has_new_marks(release, marks)
    personal = {f"{mart.name}.{column}".lower() for mart in marts for column in mart.personal}
    cleared = {f"{mart.name}.{column}".lower() for mart in marts for column in mart.columns}
    held = [f"{table.name}.{column.name}" for table in release.tables.values() for column in table.columns]
    return [name for name in held if name.lower() in personal or (is_outdated and name.lower() not in cleared)]
