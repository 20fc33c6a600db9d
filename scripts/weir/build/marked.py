"""The rows that break a rule which is marked for alerts. They are counted and placed, and never quoted."""

from collections.abc import Mapping
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.state import warehouse


def rows(connection: Connection, condition: str, parameter: object) -> list[dict[str, Any]]:
    """By feed and rule, those that were first found by the runs that meet this condition."""
    if not warehouse.has_table(connection, "audit.alerts"):
        return []
    query = f"""
        select
            alerts.feed, reason, count(*) as row_count, cast(max(started_at) as varchar) as found_at,
            first(path order by delivery_id) as path,
            first(record_number order by delivery_id, record_number) as record_number
        from audit.alerts
        inner join audit.runs using (run_number)
        inner join raw._deliveries using (delivery_id)
        where {condition}
        group by all order by all
    """
    return warehouse.records(connection, query, parameter)


def sentence(alert: Mapping[str, Any], with_place: bool = True) -> str:
    place = f" The first is record {alert['record_number']:,} of {alert['path']}." if with_place else ""
    return f"{alert['row_count']:,} new row(s) break the rule that {alert['reason']}.{place}"
