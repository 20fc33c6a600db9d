"""Compare two releases. Only the parts whose hashes differ are read."""

import math
import re
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection as Connection

from weir.errors import WeirError
from weir.inspect.diff.keys import Keys
from weir.inspect.diff.rows import Rows, Text, compare_rows
from weir.publish.files.parquet import scan
from weir.publish.manifest import WHOLE, Manifest, Table
from weir.state import warehouse
from weir.text.names import identifier

NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\s*\d+\)")
LABEL = re.compile(r"(.*_)?(id|key)", re.IGNORECASE)
"""A number of such a name is not worth adding up."""
LONGEST_GUESS = 5

Number = int | float | Decimal


class Total(NamedTuple):
    column: str
    before: Number | None
    after: Number


@dataclass(frozen=True)
class TableDiff:
    name: str
    old: Table | None
    new: Table | None
    days: list[str]
    """Those that were read, if the others are known to be the same."""
    rows: Rows
    totals: list[Total]
    """Over what was read."""
    new_values: list[dict[str, Text]]
    """Examples of the added columns, after the key."""


def changed_tables(before: Manifest | None, after: Manifest) -> list[str]:
    old = before.tables if before else {}
    return sorted(name for name in old | after.tables if old.get(name) != after.tables.get(name))


def compare(before: Manifest | None, after: Manifest, keys: Keys, limit: int, with_values: bool) -> list[TableDiff]:
    """`limit` is the number of examples of each kind. Without values there are no examples and no totals."""
    with tempfile.TemporaryDirectory(prefix="weir-") as spill:
        config = warehouse.CONFIG | {"temp_directory": spill, "memory_limit": "2GB", "preserve_insertion_order": False}
        with duckdb.connect(config=config) as connection:
            connection.execute("set TimeZone = 'UTC'")
            return [
                _table(connection, name, before, after, keys.get(name, []), limit if with_values else None)
                for name in changed_tables(before, after)
            ]


def _table(
    connection: Connection,
    name: str,
    before: Manifest | None,
    after: Manifest,
    keys: list[list[str]],
    limit: int | None,
) -> TableDiff:
    old, new = before.tables.get(name) if before else None, after.tables.get(name)
    if new is None:
        return TableDiff(name, old, new, [], Rows(removed=old.rows if old else 0), [], [])
    same = new.shared_parts(old)
    new_rows = _differing(after, new, same)
    if before is None or old is None:
        examples = _examples(connection, new_rows, [column.name for column in new.columns], [], limit or 0)
        return TableDiff(name, old, new, [], Rows(added=new.rows, added_examples=examples), [], [])

    old_rows, was, now = _differing(before, old, same), dict(old.columns), dict(new.columns)
    if common := [column for column in now if column in was]:
        values = [f"{_comparable(c, was[c], now[c])} as c{number}" for number, c in enumerate(common)]
        for view, relation in (("_old", old_rows), ("_new", new_rows)):
            connection.execute(f"create or replace temp view {view} as select {', '.join(values)} from {relation}")
        rows = compare_rows(connection, common, keys + _guessed_keys(common, now), limit or 0)
        rows = replace(rows, is_declared=[name.lower() for name in rows.key] in keys)
    else:
        rows = Rows(added=new.rows, removed=old.rows)
    days = sorted((old.parts.keys() | new.parts.keys()) - same.keys() - {WHOLE}) if same else []
    if limit is None:
        return TableDiff(name, old, new, days, rows, [], [])

    summed = [c for c in now if NUMBER.fullmatch(now[c]) and c not in rows.key and not LABEL.fullmatch(c)]
    earlier = _sums(connection, old_rows, [c for c in summed if NUMBER.fullmatch(was.get(c, ""))])
    totals = [Total(c, earlier.get(c), total) for c, total in _sums(connection, new_rows, summed).items()]
    added = [column for column in now if column not in was]
    new_values = _examples(connection, new_rows, added, rows.key, limit) if added else []
    return TableDiff(name, old, new, days, rows, [total for total in totals if _has_moved(total)], new_values)


def _differing(release: Manifest, table: Table, same: Collection[str]) -> str:
    """A bracketed query for the table's other parts."""
    keys = [key for key in table.parts if key not in same]
    if damaged := release.damaged_files() & {table.file(key) for key in keys}:
        raise WeirError(
            f"{release.folder / min(damaged)} is missing or was altered, so release {release.id} cannot be compared. "
            "Choose another or, if it is the current one, repair it: dbt build"
        )
    nothing = ", ".join(f"null::{type_} as {identifier(name)}" for name, type_ in table.columns)
    return scan(release.folder, table, keys) if keys else f"(select {nothing} where false)"


def _guessed_keys(columns: list[str], types: dict[str, str]) -> list[list[str]]:
    """A table tends to open with its grain, and an amount is no part of that."""
    leading = takewhile(lambda name: not types[name].startswith(("FLOAT", "DOUBLE", "DECIMAL")), columns[:-1])
    names = [name.lower() for name in leading][:LONGEST_GUESS]
    return [names[: count + 1] for count in range(len(names))]


def _comparable(column: str, was: str, now: str) -> str:
    """A column whose type has changed is compared as text, in which 1.50 is 1.5."""
    if was == now:
        return identifier(column)
    text = f"cast({identifier(column)} as varchar)"
    is_number = NUMBER.fullmatch(was) and NUMBER.fullmatch(now)
    return rf"regexp_replace({text}, '\.0*$|(\.\d*[1-9])0+$', '\1')" if is_number else text


def _examples(
    connection: Connection, relation: str, columns: list[str], key: list[str], limit: int
) -> list[dict[str, Text]]:
    """Of rows with a value in one of the columns."""
    names = [*key, *columns]
    query = f"""
        select {", ".join(f"cast(t.{identifier(name)} as varchar)" for name in names)} from {relation} as t
        where {" or ".join(f"t.{identifier(name)} is not null" for name in columns)}
        order by {", ".join(f"t.{identifier(name)}" for name in key or columns)} limit {limit}
    """
    return [dict(zip(names, row, strict=True)) for row in connection.execute(query).fetchall()]


def _sums(connection: Connection, relation: str, columns: list[str]) -> dict[str, Number]:
    if not columns:
        return {}
    try:
        [sums] = connection.execute(_sum_query(relation, columns, "")).fetchall()
    except (duckdb.OutOfRangeException, duckdb.ConversionException):  # More than 38 digits.
        [sums] = connection.execute(_sum_query(relation, columns, "::double")).fetchall()
    return dict(zip(columns, sums, strict=True))


def _sum_query(relation: str, columns: list[str], cast: str) -> str:
    return f"select {', '.join(f'coalesce(sum({identifier(name)}{cast}), 0)' for name in columns)} from {relation}"


def _has_moved(total: Total) -> bool:
    """A sum of floats depends on the order of its rows."""
    _, before, after = total
    if before is not None and (isinstance(before, float) or isinstance(after, float)):
        return str(before) != str(after) and not math.isclose(before, after, rel_tol=1e-12)
    return before != after
