"""JSON rows that are arrays. Their names are in a list beside them, in the first of them, or in `header`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from weir.ingest.readers import header, json_records
from weir.ingest.readers.base import Settings, UnreadableError
from weir.ingest.readers.records import Record
from weir.text.names import fold

NameLists = dict[str, list[str]]
"""The lists beside the rows that could be their names, by key."""

_KEY_OF_NAMES = re.compile(r"(?i)(col(umn)?s?|fields?|head(er|ing)?s?|names|schema)([_ ]?(names|headers))?$")
_WORD = re.compile(r"[^\W\d_]")


def is_array(source: str) -> bool:
    return source.lstrip()[:1] == "["


def names_in(value: object) -> list[str] | None:
    """A list of distinct names, or of objects that each have one."""
    if not isinstance(value, list) or not value:
        return None
    names: list[Any] = [item.get("name") if isinstance(item, dict) else item for item in value]
    return names if all(isinstance(name, str) for name in names) and len(set(names)) == len(names) else None


def records(sources: Iterable[str], settings: Settings, beside: NameLists | None = None) -> Iterator[Record]:
    """`beside` is looked at only once the first two sources have been taken."""
    remaining = iter(sources)
    top = list(islice(remaining, 2))
    names = settings.header
    if top and is_array(top[0]) and (names or is_array(top[-1])):
        rows = [json_records.value_of(source) for source in top]
        widths = {len(row) for row in rows if isinstance(row, list)}
        names = _listed({key: each for key, each in (beside or {}).items() if len(each) in widths}, settings)
        if (first := names_in(rows[0])) and _is_header(first, rows[-1], names, settings):
            names, top = (
                first if not settings.header or _overrules(first, settings.header) else settings.header,
                top[1:],
            )
        if not (names := names or settings.header):
            raise UnreadableError(
                "The rows are arrays, and nothing shows the names of their columns. "
                "Give them in order: `header: NAME,NAME`."
            )
    for source in chain(top, remaining):
        yield json_records.parse(source, settings, names)


def _listed(beside: NameLists, settings: Settings) -> list[str] | None:
    """The list that holds the contract's names. Before there is a contract, the one whose key says so."""
    if settings.header:
        return next((names for names in beside.values() if _overrules(names, settings.header)), None)
    if settings.columns:
        best = max(beside.values(), key=lambda names: header.matches(names, settings.columns), default=[])
        return best if header.matches(best, settings.columns) else None
    likely = [names for key, names in beside.items() if _KEY_OF_NAMES.match(key.rpartition(".")[2])]
    return likely[0] if len(likely) == 1 else None


def _overrules(own: Sequence[str], given: Sequence[str]) -> bool:
    """Whether the file has one of the given names in another place, so that going by place would swap values."""
    places = {fold(name): place for place, name in enumerate(given)}
    return any(places.get(fold(name), place) != place for place, name in enumerate(own))


def _is_header(first: list[str], second: object, listed: list[str] | None, settings: Settings) -> bool:
    if known := listed or settings.header or settings.columns:
        return 2 * header.matches(first, known) > min(len(first), len(known))
    # Names are words, and a row of nothing but words could as well be a record.
    cells = second if isinstance(second, list) else []
    has_figure = any(
        cell is not None and not (isinstance(cell, str) and _WORD.match(cell)) for cell in cells if cell != ""
    )
    return has_figure and all(map(_WORD.match, first))
