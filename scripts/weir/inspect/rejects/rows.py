"""Gather a feed's rejected records from raw, whole and as they were delivered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.schema import Column
from weir.contracts.validation import choices
from weir.errors import WeirError
from weir.ingest.landing.raw import OWN_COLUMNS
from weir.ingest.readers import STORED
from weir.state import warehouse
from weir.text.names import fold, identifier, literal

ADDED = ["weir_file", "weir_record", "weir_reasons"]
"""The gate ignores these columns in any file: see header_findings.sql."""
MALFORMED = ". Its text is in the last cell: put the values under their columns, and empty that cell"

Delivery = dict[str, Any]


@dataclass(frozen=True)
class Rejects:
    contract: Contract
    deliveries: list[Delivery]
    """Those that were asked for, with or without rejected rows."""
    header: list[str]
    table: pa.Table
    """In memory, so that the warehouse is free for a build while the file is written."""

    def rows(self) -> Iterator[list[str]]:
        """A malformed record's text lies beyond the header, so it cannot pass for a row until it is corrected."""
        for batch in self.table.to_batches(1000):
            for *cells, malformed in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                yield [cell or "" for cell in cells] + ([] if malformed is None else [malformed])


def gather(
    connection: Connection, feed: str, files: Sequence[str], dates: Sequence[date], since: date | None
) -> Rejects:
    contract = warehouse.built_contract(connection, feed)
    deliveries = [
        delivery
        for delivery in _deliveries(connection, feed, files)
        if (not dates or delivery["day"] in dates) and delivery["day"] >= (since or date.min)
    ]
    ids = [delivery["delivery_id"] for delivery in deliveries if delivery["rows_quarantined"]]
    columns = _columns(connection, contract, ids)
    query = f"""
        with broken as (
            select
                delivery_id, path, record_number,
                string_agg(concat_ws(': ', column_name, coalesce(reason, rule)), '; ' order by column_name, rule) as why
            from audit.quarantine where feed = $1 and delivery_id in (select unnest(cast($2 as integer[])))
            group by all
        )
        select
            {"".join(f"{text}, " for text in columns.values())}
            broken.path, cast(broken.record_number as varchar),
            broken.why || if(raw._malformed is null, '', {literal(MALFORMED)}), raw._malformed
        from broken
        inner join {contract.relations["raw"]} as raw
            on broken.delivery_id = raw._delivery_id and broken.record_number = raw._record_number
        order by broken.path, broken.delivery_id, broken.record_number
    """
    return Rejects(contract, deliveries, [*columns, *ADDED], connection.sql(query, params=[feed, ids]).to_arrow_table())


def _deliveries(connection: Connection, feed: str, files: Sequence[str]) -> list[Delivery]:
    query = """
        select delivery_id, path, status, rows_quarantined, coalesce(batch_date, cast(landed_at as date)) as day
        from audit.deliveries where feed = ? order by path, revision
    """
    deliveries = warehouse.records(connection, query, feed)
    known, wanted = {delivery["path"]: None for delivery in deliveries}, set()
    for file in files:
        spellings = (file, f"{feed}/{file}", file.rpartition("inbox/")[2])
        if not (path := next((path for path in spellings if path in known), None)):
            raise WeirError(f"The feed '{feed}' has no file {file}. {choices(file, known) if known else ''}")
        wanted.add(path)
    return [delivery for delivery in deliveries if not files or delivery["path"] in wanted]


def _columns(connection: Connection, contract: Contract, ids: list[int]) -> dict[str, str]:
    """SQL for each column's text, by its header in the latest file. Under two names, it could not be sent again."""
    query = """
        select header from raw._headers where list_contains(cast(? as integer[]), delivery_id)
        order by delivery_id desc, position
    """
    landed = {
        fold(name): name for name in connection.table(contract.relations["raw"]).columns if name not in OWN_COLUMNS
    }
    declared = {fold(name): column for column in contract.columns for name in (column.name, *column.settings.aliases)}
    headers: dict[str, list[str]] = {}
    for (header,) in dict.fromkeys(connection.execute(query, [ids]).fetchall()):
        if fold(header) in declared or fold(header) not in map(fold, ADDED):
            name = declared[fold(header)].name if fold(header) in declared else header
            headers.setdefault(fold(name), []).append(header)
    return {
        names[0]: _as_delivered([landed[fold(name)] for name in names], contract, declared.get(folded))
        for folded, names in headers.items()
    }


def _as_delivered(raw_columns: list[str], contract: Contract, column: Column | None) -> str:
    """A fraction that its file stored as a number becomes text, so it takes the contract's decimal mark."""
    text = f"coalesce({', '.join(f'raw.{identifier(name)}' for name in raw_columns)})"
    is_number = column and column.kind in ("integer", "number")
    mark = (column.settings.decimal or contract.settings.decimal) if column and is_number else None
    stored = f"replace(replace({text}, {literal(STORED)}, ''), '.', {literal(mark or '.')})"
    return f"if(ends_with({text}, {literal(STORED)}), {stored}, {text})"
