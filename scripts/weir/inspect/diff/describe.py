"""Put a comparison into words and tables."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Context, Decimal, localcontext
from typing import Any

from weir.inspect.diff.layout import Block, Bullets, Grid, Heading, Verbatim
from weir.inspect.diff.quarantine import Move
from weir.inspect.diff.result import Diff
from weir.inspect.diff.rows import Text
from weir.inspect.diff.tables import Number, TableDiff, Total
from weir.privacy.masking import shown
from weir.publish.manifest import NULL_DATE, Table
from weir.text.terminal import some

SHOWN_BLOCKERS = 20


def describe(diff: Diff) -> Iterator[Block]:
    yield Heading(diff.title, 2)
    yield _verdict(diff)
    if diff.tables:
        header = ["table", "rows before", "rows after", "added", "removed", "changed", "columns"]
        yield Grid(header, [_overview(table) for table in diff.tables])
    if diff.notes:
        yield Bullets(diff.notes)
    if diff.blockers:
        yield Heading("What would block the build")
        more = len(diff.blockers) - SHOWN_BLOCKERS
        yield Bullets(diff.blockers[:SHOWN_BLOCKERS] + [f"and {more:,} more"] * (more > 0))
    yield from map(Verbatim, diff.errors)
    if diff.held_back:
        yield Heading("Groups that would be held back")
        yield Bullets(diff.held_back)
    for table in diff.tables:
        yield from _table(table)
    for move in diff.quarantine:
        yield from _move(move)


def _verdict(diff: Diff) -> str:
    if diff.tables:
        changes = f"{len(diff.tables):,} table(s) differ, and {diff.unchanged:,} do not."
        return f"The build would be blocked for some groups. {changes}" if diff.blockers else changes
    return "The build would be blocked, and readers would see no change." if diff.blockers else "No table differs."


def _overview(table: TableDiff) -> list[Any]:
    old, new, rows = table.old, table.new, table.rows
    if old and new:
        kinds = [kind for kind, _ in _columns(old, new)]
        columns = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds))
    else:
        columns = "new table" if new else "table removed"
    changed = rows.changed if rows.key else None
    return [table.name, old and old.rows, new and new.rows, rows.added, rows.removed, changed, columns]


def _columns(old: Table, new: Table) -> Iterator[tuple[str, str]]:
    was, now = dict(old.columns), dict(new.columns)
    yield from (("added", f"{name} ({now[name]})") for name in now if name not in was)
    yield from (("removed", f"{name} ({was[name]})") for name in was if name not in now)
    yield from (("retyped", f"{n} ({was[n]} to {now[n]})") for n in now if was.get(n, now[n]) != now[n])


def _table(table: TableDiff) -> Iterator[Block]:
    old, new, rows = table.old, table.new, table.rows
    if new is None:
        return
    yield Heading(table.name)
    if facts := list(_facts(table, old, new)) if old else [f"Columns: {', '.join(map(' '.join, new.columns))}"]:
        yield Bullets(facts)
    if table.totals:
        yield "Totals over the days that differ:" if table.days else "Totals:"
        yield Grid(["column", "before", "after", "change"], [_total(total) for total in table.totals])
    yield from _examples("Added rows, such as:", rows.added_examples)
    yield from _examples("Removed rows, such as:", rows.removed_examples)
    if rows.edits:
        yield "Changed values, such as:"
        edits = [[*map(_value, e.key), e.column, _value(e.before), _value(e.after)] for e in rows.edits]
        yield Grid([*rows.key, "column", "before", "after"], edits)
    yield from _examples("Values of the added columns, such as:", table.new_values)


def _facts(table: TableDiff, old: Table, new: Table) -> Iterator[str]:
    rows, was, now = table.rows, dict(old.columns), dict(new.columns)
    yield from (f"Column {kind}: {column}" for kind, column in _columns(old, new))
    if [name for name in was if name in now] != [name for name in now if name in was]:
        yield f"The columns are in another order: {', '.join(now)}"
    if old.partition_by != new.partition_by:
        yield f"Its files are split by {new.partition_by or 'nothing'}, and were by {old.partition_by or 'nothing'}."
    if table.days:
        yield f"Days that differ: {some(['no date' if day == NULL_DATE else day for day in table.days])}"
    if not (rows.added or rows.removed or rows.changed):
        yield "No row differs in the columns that both sides have."
    elif rows.key:
        yield f"Rows are matched by {', '.join(rows.key)}{'' if rows.is_declared else ', a guess at its key'}."
    else:
        yield "No key tells its rows apart, so a changed row counts as one removed and one added."
    yield from (f"{column} changes in {count:,} row(s)." for column, count in rows.by_column.items())


def _total(total: Total) -> list[Any]:
    before, after = (None if number is None else _exact(number) for number in (total.before, total.after))
    with localcontext(Context(prec=80, traps=[])):
        return [total.column, before, after, None if before is None or after is None else after - before]


def _exact(number: Number) -> Decimal:
    return Decimal(f"{number:.13g}" if isinstance(number, float) else number)


def _examples(words: str, records: Sequence[Mapping[str, Text]]) -> Iterator[Block]:
    if records:
        yield words
        yield Grid.of([{name: _value(value) for name, value in record.items()} for record in records])


def _value(value: Text) -> str:
    """So that null, empty text and text with spaces around it look different."""
    if value is None:
        return "(null)"
    return str(shown(value)) if value.strip() == value and value not in ("", "(null)") else f'"{shown(value)}"'


def _move(move: Move) -> Iterator[Block]:
    yield Heading(f"{move.feed}: {move.records:,} row(s) {'enter' if move.is_entering else 'leave'} quarantine")
    yield Grid.of(move.by_rule)
    if move.examples:
        yield "Such as:"
        yield Grid.of([row | {"value": _value(row["value"])} for row in move.examples])
