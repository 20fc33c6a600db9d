"""What changed between two versions of a contract, and whether it breaks a sender or a reader."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weir.contracts.odcs import dbt_yaml, strictness
from weir.contracts.odcs.terms import Field, Record, Terms
from weir.text.names import fold

SPELLING = ("nulls", "decimal", "date_order", "date_format", "time_zone")
READING = ("format", "encoding", "separator", "sheet", "records", "descriptor", "message")
MEANING = ("key", "latest_by", "extract", "when_overwritten", "event_time")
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


def diff(old: list[Terms], new: list[Terms], files: tuple[str, str]) -> Iterator[Change]:
    before, after = ({terms.feed: terms for terms in feeds} for feeds in (old, new))
    for feed in before | after:
        if feed not in after:
            yield Change(feed, "feed removed", True, True)
        elif feed not in before:
            yield Change(feed, "feed added")
        else:
            yield from _feed(before[feed], after[feed], files)


def _feed(old: Terms, new: Terms, files: tuple[str, str]) -> Iterator[Change]:
    was, now = dbt_yaml.checked(old, files[0]), dbt_yaml.checked(new, files[1])
    for name in was:
        if name not in ("columns", *SPELLING) and was[name] != now[name]:
            breaks = _stricter_setting(name, was, now)
            yield Change(old.feed, _changed(name, was[name], now[name]), breaks, name in MEANING)
    before, after = ({column.name: column for column in terms.columns} for terms in (old, new))
    for name in before | after:
        place = f"{old.feed}.{name}"
        if name not in after:
            is_published = not was["columns"][name]["personal"]
            yield Change(place, "column removed", not _headers(was, name) <= _all_headers(now), is_published)
        elif name not in before:
            is_sent = any(_headers(was, other) <= _headers(now, name) for other in before if not _may_lack(was, other))
            yield Change(place, "column added", not (is_sent or _may_lack(now, name)))
        else:
            yield from _type(place, before[name], after[name])
            yield from _column(place, name, was, now)
    for rule, what, breaks_sender, breaks_reader in strictness.changes(old, new, was["key"], now["key"]):
        yield Change(
            ".".join(filter(None, [old.feed, rule.column])), f"rule {what}: {rule}", breaks_sender, breaks_reader
        )


def _stricter_setting(name: str, was: Record, now: Record) -> bool:
    old, new = was[name], now[name]
    match name:
        case "files":
            return not set(old) <= set(new) and "*" not in new
        case "ignored_columns":
            return not set(map(fold, old)) <= _all_headers(now)
        case "control":
            return bool(new or old["trailer"])
        case "schedule":
            return bool(new and new["severity"] == "error")
        case "older_versions":
            until = {older["version"]: older["until"] for older in new}
            return any(until.get(older["version"], "") < older["until"] for older in old)
        case "when_overwritten":
            return old is not None
    return name in (*READING, "key", "extract")


def _column(place: str, name: str, was: Record, now: Record) -> Iterator[Change]:
    old, new = was["columns"][name], now["columns"][name]
    for setting in old:
        before, after = old[setting], new[setting]
        if setting in SPELLING:
            before, after = (was[setting] if before is None else before), (now[setting] if after is None else after)
        if before != after:
            breaks_sender = {
                "aliases": not _headers(was, name) <= _headers(now, name),
                "optional": before and not after,
                "added_in": not _may_lack(now, name),
            }.get(setting, setting in SPELLING)
            breaks_reader = {"personal": after, "unit_column": before}.get(setting, setting == "time_zone")
            yield Change(place, _changed(setting, before, after), bool(breaks_sender), bool(breaks_reader))


def _type(place: str, old: Field, new: Field) -> Iterator[Change]:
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


def _may_lack(settings: Record, column: str) -> bool:
    return bool(settings["columns"][column]["optional"] or settings["columns"][column]["added_in"])


def _headers(settings: Record, column: str) -> set[str]:
    return set(map(fold, [column, *settings["columns"][column]["aliases"]]))


def _all_headers(settings: Record) -> set[str]:
    return set(map(fold, settings["ignored_columns"])).union(
        *(_headers(settings, name) for name in settings["columns"])
    )


def _changed(setting: str, before: Any, after: Any) -> str:
    return f"{setting}: {' to '.join('unset' if value in (None, []) else str(value) for value in (before, after))}"
