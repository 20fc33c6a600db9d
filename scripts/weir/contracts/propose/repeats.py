"""Find rows and files that come again, and ask where counting them all might publish each row many times."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.propose import naming
from weir.contracts.propose.columns import Column
from weir.contracts.propose.keys import LikelyKey
from weir.contracts.propose.rules import WARN
from weir.contracts.propose.sources import Source
from weir.contracts.propose.spelling import ask
from weir.state import warehouse

Value = Callable[[Column], str]
"""Gives SQL for a column's typed value."""

DUMP_SHARE = 0.5
"""Files are taken for dumps if more than this share of their rows, the largest file's apart, are in another file."""


def check_for_dumps(
    connection: Connection, sources: list[Source], columns: list[Column], key: LikelyKey | None, value: Value
) -> list[str]:
    """Ask if the same things come in file after file, or periods overlap. Otherwise note the rows that come again."""
    own = [c for c in columns if c.settings.get("from_path") != "date" and not naming.EXPORTED.search(c.name)]
    identity = [c for c in own if not key or c.name == key.name or c.holds_dates or "from_path" in c.settings]
    if not identity:
        return []
    row = f"hash({', '.join(map(value, identity))})"
    # A file and its copy of the same date are no series.
    firsts: dict[tuple[object, ...], str] = {}
    names = [firsts.setdefault((s.same_as or s.name, *s.values.values()), s.name) for s in sources]
    repeated, out_of = _overlap(connection, row, names)
    # Figures for each day, such as a stock count, are other facts each day, and are published with their date.
    rest = [column for column in own if column not in identity]
    is_daily = any(column.settings.get("from_path") == "date" for column in columns)
    is_series = is_daily and key and not naming.ID.search(key.name) and rest and all(c.is_number for c in rest)
    if repeated > DUMP_SHARE * out_of and not is_series:
        what, name = (f"the {key.name} of a row", key.name) if key else ("a row", "COLUMN")
        ask(
            f"The files look like dumps of one table: {repeated:,} row(s) repeat {what} in another file. Add one of:",
            f"  --extract full --key {name}: each is the whole table; keep the latest, and the others as history",
            "  --extract full: the same, with no history",
            f"  --key {name}: each has new and changed rows; keep the latest row of each key",
            "  --extract incremental: every row of every file counts",
        )
    whole = f"hash({', '.join(map(value, own))})"
    repeated = _overlap(connection, whole, [s.same_as or s.name for s in sources])[0]
    if repeated and key and any(column.holds_dates for column in own):
        ask(
            f"The files overlap: {repeated:,} row(s) are in two, with the same {key.name} and date. Add one of:",
            f"  --key {key.name}: keep the latest row of each key",
            "  --extract incremental: every row of every file counts",
        )
    note = f"Rows that are also in another file: {repeated:,}. Without a key, they count in each."
    return [note] if repeated and not key else []


def _overlap(connection: Connection, row: str, files: list[str]) -> tuple[int, int]:
    """How many rows are in another file too, and how many could be. `files` has a name for each delivery."""
    query = f"""
        with seen as (select distinct {row} as row, (?::varchar[])[_delivery_id + 1] as file from landed)
        select
            count(*) - count(distinct row),
            count(*) - (select coalesce(max(rows), 0) from (select count(*) as rows from seen group by file))
        from seen
    """
    repeated, out_of = connection.execute(query, [files]).fetchall()[0]
    return repeated, out_of


def guard(connection: Connection, filled: list[Column], key: LikelyKey | None, value: Value) -> bool:
    """The files cannot show whether the next will repeat their rows, so add a test for that. Says whether it did."""
    column = next((column for column in filled if not key or column.name == key.name), None)
    if column is None or "from_path" in column.settings:
        return False
    for moment in (c for c in filled if c.is_moment and not naming.NO_EVENT.search(c.name)):
        days = f"select count(distinct cast({value(moment)} as date)) from landed"
        if "from_path" not in moment.settings and warehouse.value(connection, days) == 1:
            return False  # The rows are one day's, and the next day's will say so.
    if warehouse.value(connection, f"select count(*) = count(distinct {value(column)}) and count(*) > 1 from landed"):
        test = "unique" if key else f"unique: {{{WARN}}}"
        column.tests.append(f"{test}  # If a later file repeats one, set key or extract above, or remove this.")
        return True
    return False


def settle_copies(
    connection: Connection, sources: list[Source], settings: dict[str, Any], columns: list[Column]
) -> list[Source]:
    """Decide which copies of other files count, as a build will, and take the rows of the rest out of `landed`."""
    is_ordered = "key" in settings or settings.get("extract") == "full"
    answer = settings.get("when_repeated", "ignore" if "event_time" in settings else None)
    places = [column.settings["from_path"] for column in columns if "from_path" in column.settings]
    counts_dates = is_ordered or answer == "count"
    originals: dict[tuple[object, ...], Source] = {}
    settled = []
    for number, source in enumerate(sources):
        place = [source.values.get(name) for name in (*places, *["date"] * counts_dates)]
        original = originals.setdefault((source.same_as or source.name, *place), source)
        if original is not source and source.records:
            if not answer and original.values.get("date") != source.values.get("date"):
                ask(
                    f"{source.name} has the same bytes as {original.name}, and another date. Add --when-repeated count "
                    "(these are new rows) or --when-repeated ignore (the old file was sent again)"
                )
            connection.execute("delete from landed where _delivery_id = ?", [number])
            source = replace(source, same_as=original.name, is_duplicate=True, records=0, malformed=0)
        settled.append(source)
    return settled
