"""Compare the rows of two versions of a table. Columns go by position here, so that no name can clash."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse

Text = str | None


class Edit(NamedTuple):
    key: Sequence[Text]
    column: str
    before: Text
    after: Text


@dataclass(frozen=True)
class Rows:
    """In the columns that both versions have. With no key, a changed row is one removed and one added."""

    added: int = 0
    removed: int = 0
    changed: int = 0
    key: list[str] = field(default_factory=list)
    is_declared: bool = False
    """The project names this key."""
    by_column: dict[str, int] = field(default_factory=dict)
    """How many of the changed rows differ in each."""
    added_examples: list[dict[str, Text]] = field(default_factory=list)
    removed_examples: list[dict[str, Text]] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


def compare_rows(connection: Connection, names: list[str], keys: list[list[str]], limit: int) -> Rows:
    """The views `_old` and `_new` have the columns `names`, as c0, c1 and so on."""
    position = {name.lower(): number for number, name in enumerate(names)}
    candidates = ([position[name] for name in key] for key in keys if set(key) <= position.keys())
    key = next((key for key in candidates if _is_unique(connection, key)), None)
    return _by_key(connection, names, key, limit) if key else _whole(connection, names, limit)


def _is_unique(connection: Connection, key: list[int]) -> bool:
    repeats = "select exists (select 1 from {} group by {} having count(*) > 1)"
    return not any(warehouse.value(connection, repeats.format(side, _listed("c{0}", key))) for side in ("_old", "_new"))


def _whole(connection: Connection, names: list[str], limit: int) -> Rows:
    columns = _listed("c{0}", range(len(names)))
    connection.execute(f"""
        create or replace temp table differing as
        select {columns}, sum(gain) as gain
        from (select *, 1 as gain from _new union all select *, -1 from _old)
        group by all having sum(gain) <> 0
    """)
    counts = "select coalesce(sum(greatest(gain, 0)), 0), coalesce(sum(greatest(-gain, 0)), 0) from differing"
    [(added, removed)] = connection.execute(counts).fetchall()

    def examples(where: str) -> list[dict[str, Text]]:
        return [dict(zip(names, row, strict=True)) for row in _first(connection, columns, where, columns, limit)]

    return Rows(added, removed, added_examples=examples("gain > 0"), removed_examples=examples("gain < 0"))


def _by_key(connection: Connection, names: list[str], key: list[int], limit: int) -> Rows:
    every = range(len(names))
    connection.execute(f"""
        create or replace temp table differing as
        select
            case when a.here is null then 'added' when b.here is null then 'removed' else 'changed' end as fate,
            {_listed("a.c{0} as a{0}, b.c{0} as b{0}, a.c{0} is distinct from b.c{0} as differs{0}", every)}
        from (select *, true as here from _old) as a
        full join (select *, true as here from _new) as b
            on {_listed("a.c{0} is not distinct from b.c{0}", key, " and ")}
        where a.here is null or b.here is null or {_listed("a.c{0} is distinct from b.c{0}", every, " or ")}
    """)
    fates = dict(connection.execute("select fate, count(*) from differing group by fate").fetchall())
    counts = f"select {_listed('count(*) filter (differs{0})', every)} from differing where fate = 'changed'"
    changed = {number: count for number, count in enumerate(connection.execute(counts).fetchall()[0]) if count}

    def examples(fate: str, column: str) -> list[dict[str, Text]]:
        rows = _first(connection, _listed(column, every), f"fate = '{fate}'", _listed(column, key), limit)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def edits(number: int) -> list[Edit]:
        where, order = f"fate = 'changed' and differs{number}", _listed("b{0}", key)
        rows = _first(connection, f"{order}, a{number}, b{number}", where, order, limit)
        return [Edit(row[:-2], names[number], *row[-2:]) for row in rows]

    return Rows(
        added=fates.get("added", 0),
        removed=fates.get("removed", 0),
        changed=fates.get("changed", 0),
        key=[names[number] for number in key],
        by_column={names[number]: count for number, count in changed.items()},
        added_examples=examples("added", "b{0}"),
        removed_examples=examples("removed", "a{0}"),
        edits=[edit for number in changed for edit in edits(number)],
    )


def _first(connection: Connection, columns: str, where: str, order: str, limit: int) -> list[tuple[Any, ...]]:
    texts = ", ".join(f"cast({column} as varchar)" for column in columns.split(", "))
    return connection.execute(f"select {texts} from differing where {where} order by {order} limit {limit}").fetchall()


def _listed(template: str, numbers: Sequence[int], between: str = ", ") -> str:
    return between.join(template.format(number) for number in numbers)
