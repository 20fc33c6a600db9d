"""The records that enter or leave quarantine. No value of a feed with personal columns leaves this module."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from weir.privacy.masking import Row, mask
from weir.state import warehouse
from weir.text.names import literal

COLUMNS = "feed, path, delivery_id, record_number, rule, column_name, value"


@dataclass(frozen=True)
class Move:
    feed: str
    is_entering: bool
    records: int
    by_rule: list[Row]
    examples: list[Row]


def save(connection: Connection, file: Path) -> bool:
    """False if a failed build has left the quarantine unreadable."""
    try:
        connection.execute(f"copy (select {COLUMNS} from audit.quarantine) to {literal(str(file))} (format parquet)")
    except duckdb.Error:
        return False
    return True


def moves(connection: Connection, before: Path | None, after: Path, open_feeds: set[str], limit: int) -> list[Move]:
    """Between two saved quarantines. Only the values of `open_feeds` are given."""
    was, now = f"read_parquet({literal(str(before or after))})", f"read_parquet({literal(str(after))})"
    was = was if before else f"(from {was} where false)"
    found = []
    for is_entering, here, there in ((True, now, was), (False, was, now)):
        connection.execute(f"""
            create or replace temp table moved as
            from {here} as here anti join {there} as there using (delivery_id, record_number)
        """)
        counts = "select feed, count(distinct (delivery_id, record_number)) from moved group by feed"
        for feed, records in connection.execute(counts).fetchall():
            rules = 'select rule, column_name as "column", count(*) as rows from moved where feed = ? group by all'
            examples = """
                select path as file, record_number as record, rule, column_name as "column", value from moved
                where feed = ?
                window same_rule as (partition by rule, column_name order by path, delivery_id, record_number)
                qualify row_number() over same_rule <= ?
                order by all
            """
            rows = warehouse.records(connection, examples, feed, limit)
            rows = [row | {"value": mask(row["value"], feed not in open_feeds)} for row in rows]
            by_rule = warehouse.records(connection, f"{rules} order by rows desc, 1, 2", feed)
            found.append(Move(feed, is_entering, records, by_rule, rows))
    return sorted(found, key=lambda move: move.feed)
