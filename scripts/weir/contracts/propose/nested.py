"""Look through JSON and XML for the values of the records' parents, and for children that are sometimes several."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from weir.contracts.propose import naming
from weir.contracts.propose.sources import as_options
from weir.errors import WeirError
from weir.ingest import readers
from weir.ingest.readers.survey import Survey
from weir.text.names import fold

OF_THE_TRANSFER = re.compile(
    r"(^|_)(pages?|paging|pagination|next|prev|previous|cursor|offset|limit|size|count|total|more|links?|href|url"
    r"|token|status|success|ok|message|took|version|schema|type|kind|request|generated|created|exported|extracted"
    r"|updated|timestamp|range|dimension|title|api)(_|$)"
)
"""What an envelope says about itself. As columns, these would make the same rows look new in every file."""
LARGEST_PART = 20
"""A parent's child with more values than this is a document of its own."""


def settle(
    files: Mapping[str, Path], reading: readers.Settings, settings: dict[str, Any], notes: list[str]
) -> readers.Settings:
    """Add to `settings` and `notes`, and give the settings to read the files with."""
    survey, names, most_parents, has_xml = Survey(), set[str](), Counter[str](), False
    formats = {file: reading.format or readers.format_of(file) for file in files.values()}
    is_nested = reading.records or any(_may_have_lists(file) for file in formats if formats[file] in ("json", "jsonl"))
    for file, format in formats.items():
        if format == "xml" or (format in ("json", "jsonl") and is_nested):
            has_xml |= format == "xml"
            names.update(map(fold, _names(file, replace(reading, survey=survey))))
            most_parents |= survey.parents
            survey.parents.clear()

    # JSON can write a list of one, so only a file that fails to needs the setting.
    if lists := sorted(survey.lists if has_xml else survey.lists & survey.singles):
        settings["lists"] = lists
        path = ".".join(filter(None, [reading.records or survey.records, lists[0]]))
        notes.append(
            f"{', '.join(lists)}: a JSON list in every row, even of one child. "
            f"For a row for each child, add a feed with --records {path}"
        )
    plain = _plain_values(survey)
    left_out = [
        name
        for name, within in plain.items()
        if fold(name) in names
        or (most_parents[survey.parent_values[name]] == 1 and OF_THE_TRANSFER.search(naming.snake_case(within)))
    ]
    if columns := [name for name in plain if name not in left_out]:
        settings["parent_columns"] = columns
    if left_out:
        notes.append(f"Outside the records, and left out: {', '.join(left_out)}. parent_columns makes one a column.")
    return replace(reading, lists=lists or None, parent_columns=columns or None)


def _may_have_lists(file: Path) -> bool:
    """Flat JSON has none but the one that it opens with, and is spared a second reading."""
    try:
        blocks = readers.unpacked(file)
        return b"[" in next(blocks, b"").lstrip()[1:] or any(b"[" in block for block in blocks)
    except (readers.UnreadableError, OSError):
        return True  # The reader will say what is wrong.


def _names(file: Path, reading: readers.Settings) -> set[str]:
    try:
        return {name for batch in readers.read(file, reading) for name in batch.header}
    except readers.UnreadableError as error:
        raise WeirError(f"{file}: {as_options(str(error))}") from None


def _plain_values(survey: Survey) -> dict[str, str]:
    """Each with its name within the parent. None is from a child that repeats, or is large."""
    within = {name: name.removeprefix(f"{parent}.") for name, parent in survey.parent_values.items()}
    child = {name: (survey.parent_values[name], rest.partition(".")[0]) for name, rest in within.items()}
    sizes, repeating = Counter(child.values()), {child[name] for name in survey.repeated if name in child}
    return {
        name: rest
        for name, rest in within.items()
        if child[name] not in repeating and sizes[child[name]] <= LARGEST_PART
    }
