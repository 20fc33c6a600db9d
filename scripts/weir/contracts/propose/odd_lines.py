"""Find the lines that are not records with the macro that builds use, before the columns have types."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.propose import naming
from weir.contracts.propose.batches import Row, unpivoted
from weir.contracts.schema import NotRecords
from weir.dbt.macros import Macros
from weir.ingest.landing.raw import OWN_COLUMNS
from weir.state import warehouse
from weir.text.names import identifier

Described = dict[str, Any]
"""A column as the macros take it, with the SQL name of its `landed` text."""

COINCIDENCE = "coincidence"
"""The kind of a last line that equals the sum of the others, and is like them in every other way."""
KINDS = NotRecords().look_for
SAMPLED_ROWS = 5000
MOMENT = r"(\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}|\d{1,2} \pL{3,9} \d{2,4}|\pL{3,9} \d{1,2},? \d{4}|\d\d?:\d\d)([ T:].*)?"
NUMBER = r"[^\pL\d]{0,3}\d[^\pL/:]*"
ONLY_RECORDS: dict[str, list[str]] = {"look_for": []}


@dataclass(frozen=True)
class Line:
    file: int
    number: int
    kind: str
    is_sure: bool
    is_note: bool
    """It would be one wherever it stood."""
    text: str


def set_aside(
    connection: Connection, weir: Macros, given: Mapping[str, Any], keeps_doubtful: bool, is_structured: bool
) -> list[Line]:
    """Move the lines that seem not to be records from `landed` and `malformed` to the table `aside`.

    Those that stay, as coincidences or on the user's word, are listed too.
    """
    connection.execute("create or replace table aside as from landed limit 0")
    names = [name for name in connection.table("landed").columns if name not in OWN_COLUMNS]
    columns = weir.line_columns(_likely(connection, weir, names, given) if names else [], given)
    if not columns or given.get("extract") == "events" or given.get("not_records") == ONLY_RECORDS:
        return []
    source = weir.worth_a_look(cells(columns, is_structured), columns)
    odd = weir.odd_lines(source, columns, {"look_for": [*KINDS, f"{COINCIDENCE}s"]})
    connection.execute(f"create or replace table odd as {odd}")
    moved = f"from odd where suspected <> '{COINCIDENCE}' and (is_sure or {not keeps_doubtful})"
    is_odd = f"(_delivery_id, _record_number) in (select _delivery_id, _record_number {moved})"
    for table in ("landed", "malformed"):
        connection.execute(f"insert into aside by name from {table} where {is_odd}")
        connection.execute(f"delete from {table} where {is_odd}")
    if not warehouse.value(connection, "select count(*) from odd"):
        return []
    text = weir.line_text([column["cell"] for column in columns])
    query = f"""
        select _delivery_id, _record_number, suspected, is_sure, is_note, {text}
        from ({cells(columns)}) join odd using (_delivery_id, _record_number) order by 1, 2
    """
    return [Line(*row) for row in connection.execute(query).fetchall()]


def cells(columns: list[Described], is_structured: bool = False) -> str:
    """A query of every line, as `odd_lines` takes it."""
    lines = "(from landed union all by name from malformed union all by name from aside)"
    texts = "".join(f"nullif(trim({column['landed']}), '') as {column['cell']}, " for column in columns)
    return f"""
        select {texts} _delivery_id, _record_number, _records, _malformed, {is_structured} as _is_structured
        from {lines}
        join (select _delivery_id, max(_record_number) as _records from {lines} group by 1) using (_delivery_id)
    """


def describe(name: str, header: str, data_type: str, spelling: Mapping[str, Any]) -> Described:
    known = {"name": name, "headers": [header], "landed": identifier(header)}
    return known | {"data_type": data_type, "spelling": spelling, "settings": {}}


def _likely(connection: Connection, weir: Macros, headers: list[str], given: Mapping[str, Any]) -> list[Described]:
    """A column has the type of most of its first values, or of its first two if a long footer outnumbers them."""
    top = f"row_number() over () as _place, {unpivoted(headers)} from (from landed limit {SAMPLED_ROWS}) as landed"
    query = rf"""
        select
            position,
            count(*),
            count(*) filter (regexp_full_match(text, $1)),
            count(*) filter ({weir.is_duration("text")}),
            count(*) filter (is_number),
            list_bool_and(min_by(is_number, _place, 2)),
            count(*) filter (regexp_matches(text, ',\d\d?\D*$|\.\d+[.,]\d')),
            count(*) filter (regexp_matches(text, '\.\d\d?\D*$|,\d+[.,]\d'))
        from (
            select position, _place, text, regexp_full_match(text, $2) as is_number
            from (
                select position, _place, {weir.clean_text("original", "bigint", given)} as text
                from (select {top})
            )
            where text <> $3[position + 1]
        )
        group by position
    """
    counts = {row[0]: row[1:] for row in connection.execute(query, [MOMENT, NUMBER, headers]).fetchall()}
    return [_described(header, counts.get(position, (0,) * 7), given) for position, header in enumerate(headers)]


def _described(header: str, counts: Row, given: Mapping[str, Any]) -> Described:
    count, moments, times, numbers, opens_with_numbers, commas, points = counts
    name = naming.snake_case(header)
    is_number = numbers and (2 if not opens_with_numbers else 5) * numbers >= count and not naming.CODE.search(name)
    data_type = "timestamp" if moments and 2 * moments >= count else "double" if is_number else "varchar"
    data_type = "time" if 2 * times > count else data_type
    spelling = {"decimal": "," if commas > points else ".", **given}
    return describe(name, header, data_type, spelling)


def pattern(text: str) -> str:
    """A pattern for the text with any numbers in it."""
    return re.sub(r"-?\d(?:[\d.:/ -]*\d)?", "*", text.replace("*", "\\*"))
