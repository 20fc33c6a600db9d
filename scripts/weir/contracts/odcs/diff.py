"""What changed between two versions of a contract, and whether it breaks a sender or a reader."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weir.contracts.odcs import strictness
from weir.contracts.reading import Reading
from weir.contracts.schema import Column, Contract
from weir.contracts.spelling import Spelling
from weir.contracts.strict import Record
from weir.text.names import fold

SPELLING = tuple(Spelling.model_fields)
READING = (*(name for name in Reading.model_fields if name != "files"), "for_files")
MEANING = ("key", "latest_by", "extract", "when_overwritten", "when_repeated", "deleted_when", "event_time")
INTEGER_DIGITS = {"tinyint": 3, "smallint": 5, "integer": 10, "bigint": 19}
SYNONYMS = {"int": "integer", "text": "varchar", "string": "varchar"}


@dataclass(frozen=True)
class Change:
    place: str
    what: str
    breaks_sender: bool = False
    """A file that passed may now fail, or be read otherwise."""
    breaks_reader: bool = False
    """A query that worked may now fail, or mean something else."""


def diff(old: list[Contract], new: list[Contract]) -> Iterator[Change]:
    before, after = ({contract.feed: contract for contract in feeds} for feeds in (old, new))
    renamed = {contract.settings.renamed_from: contract for contract in new}
    for feed in before | after:
        if feed not in after:
            yield Change(
                feed, f"feed renamed to {renamed[feed].feed}" if feed in renamed else "feed removed", True, True
            )
        elif (was := before.get(feed) or before.get(after[feed].settings.renamed_from or "")) is None:
            yield Change(feed, "feed added")
        else:
            yield from _feed(was, after[feed])


def _feed(old: Contract, new: Contract) -> Iterator[Change]:
    was, now = (contract.settings.model_dump(mode="json") for contract in (old, new))
    accepted = set(map(fold, new.headers))
    for name in was:
        if name not in SPELLING and was[name] != now[name]:
            breaks = _is_stricter(name, was[name], now[name], accepted)
            yield Change(old.feed, _changed(name, was[name], now[name]), breaks, name in MEANING)
    for name in old.by_name | new.by_name:
        place, before, after = f"{old.feed}.{name}", old.by_name.get(name), new.by_name.get(name)
        if before and after:
            yield from _type(place, before, after)
            yield from _column(place, before, after, was, now)
        elif before:
            yield Change(place, "column removed", not _headers(before) <= accepted, not before.settings.personal)
        elif after:
            is_sent = any(_headers(other) <= _headers(after) for other in old.columns if not _may_lack(other))
            yield Change(place, "column added", not (is_sent or _may_lack(after) or after.settings.from_path))
    for rule, what, breaks_sender, breaks_reader in strictness.changes(old, new):
        yield Change(rule.place(old.feed), f"rule {what}: {rule}", breaks_sender, breaks_reader)


def _is_stricter(name: str, old: Any, new: Any, headers: set[str]) -> bool:
    match name:
        case "files":
            return not set(old) <= set(new) and "*" not in new
        case "ignored_columns":
            return not set(map(fold, old)) <= headers
        case "control":
            return bool(new or old["trailer"])
        case "schedule":
            return bool(new and new["severity"] == "error")
        case "older_versions":
            until = {older["version"]: older["until"] for older in new}
            return any(until.get(older["version"], "") < older["until"] for older in old)
        case "when_overwritten" | "when_repeated" | "deleted_when" | "not_records":
            return old is not None
    return name in (*READING, "key", "extract")


def _column(place: str, old: Column, new: Column, was: Record, now: Record) -> Iterator[Change]:
    """`was` and `now` are the feed's settings."""
    for setting, before in old.settings:
        after = getattr(new.settings, setting)
        if setting in SPELLING:
            before, after = (was[setting] if before is None else before), (now[setting] if after is None else after)
        if before != after:
            breaks_sender = {
                "aliases": not _headers(old) <= _headers(new),
                "optional": before and not after,
                "added_in": not _may_lack(new),
                "from_path": True,
            }.get(setting, setting in SPELLING)
            breaks_reader = {"personal": after, "unit_column": before}.get(
                setting, setting in ("time_zone", "from_path")
            )
            yield Change(place, _changed(setting, before, after), bool(breaks_sender), bool(breaks_reader))


def _type(place: str, old: Column, new: Column) -> Iterator[Change]:
    before, after = _canonical(old.data_type), _canonical(new.data_type)
    if before == after:
        return
    had, has = _digits(before), _digits(after)
    has_room = bool(had and has and has[0] >= had[0] and has[1] >= had[1])
    is_alike = (before in INTEGER_DIGITS) == (after in INTEGER_DIGITS)
    if after in INTEGER_DIGITS and not is_alike:
        has_room = has_room and had != has  # An integer holds only some numbers of its greatest length.
    holds_all = has_room or after == "varchar" or (before, after) == ("date", "timestamp")
    yield Change(place, _changed("type", before, after), not holds_all, not (has_room and is_alike))


def _canonical(data_type: str) -> str:
    name = data_type.lower().replace(" ", "").replace("numeric", "decimal")
    return SYNONYMS.get(name, name)


def _digits(data_type: str) -> tuple[int, int] | None:
    """Before and after the point."""
    if size := re.fullmatch(r"decimal\((\d+),(\d+)\)", data_type):
        return int(size[1]) - int(size[2]), int(size[2])
    return (INTEGER_DIGITS[data_type], 0) if data_type in INTEGER_DIGITS else None


def _may_lack(column: Column) -> bool:
    return bool(column.settings.optional or column.settings.added_in)


def _headers(column: Column) -> set[str]:
    return set(map(fold, [column.name, *column.settings.aliases]))


def _changed(setting: str, before: Any, after: Any) -> str:
    return f"{setting}: {' to '.join('unset' if value in (None, []) else str(value) for value in (before, after))}"
