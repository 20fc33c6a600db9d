"""What `weir run` need not do again, since the node record shows that it would change nothing."""

import re
from collections.abc import Callable

from duckdb import DuckDBPyConnection as Connection

from weir.build import reading
from weir.build.checks import DIMENSIONS
from weir.build.code import QUERYING
from weir.build.versions import AUDIT, REPEATABLE, Versions, tested_by
from weir.contracts.schema import Node
from weir.state.files import digest
from weir.state.nodes import Record

SUBQUERY = re.compile(r"\b(select|from)\b", re.IGNORECASE)
RUNS = re.compile(re.escape(reading.RUNS))
LAYOUT = """
    select schema_name, table_name, list(column_name order by column_index) filter (schema_name = 'raw')
    from duckdb_columns() where database_name = current_database() and schema_name <> 'weir_state'
    group by all order by all
"""


def needless(versions: Versions) -> Callable[[str], bool]:
    """To be asked when a node's turn comes, as its parents may have changed by then."""

    def is_needless(id: str) -> bool:
        is_unit_test = id.startswith("unit_test.")
        record = versions.records.get(tested_by(id) if is_unit_test else id)
        if not record or record.clean_on != versions.code.whole:
            return False
        return is_unit_test or (versions.is_current(id) and _is_followed(versions, versions.nodes[id], record.reads))

    return is_needless


def audits(connection: Connection, versions: Versions) -> dict[str, Record]:
    """A feed's rows in the audit tables have a record too. Their parents are the feed's source and models."""
    # The audit's views name the columns of raw, and the models that today's code has built.
    built = sorted(
        id for id, one in versions.records.items() if id[:6] == "model." and one.code == versions.code.of[id]
    )
    layout, found = digest([connection.execute(LAYOUT).fetchall(), built]), dict[str, Record]()
    for id, node in versions.nodes.items():
        if feed := node["config"]["meta"].get("weir_feed"):
            new = Record(versions.code.whole, layout, {feed: str(versions.feeds.get(feed))}, "", 0, reading.PARENTS)
            found.setdefault(AUDIT + feed, new).parents[id] = versions.version(id) if versions.is_current(id) else ""
    return found


def feeds_to_audit(connection: Connection, versions: Versions) -> list[str] | None:
    """None if the audit has to be written whole. What was said against the published rows may no longer hold."""
    now, then = audits(connection, versions), versions.audits
    if not now or any(
        id not in then or (then[id].code, then[id].sql) != (one.code, one.sql) for id, one in now.items()
    ):
        return None
    said = connection.execute("select feed from audit.changes union select feed from audit.questions").fetchall()
    changed = {id.removeprefix(AUDIT) for id, one in now.items() if one != then[id] or not all(one.parents.values())}
    return sorted(changed | {feed for (feed,) in said})


def _is_followed(versions: Versions, node: Node, reads: str) -> bool:
    """Its parents and the code are all that decide its result, and running it has no other effect."""
    id, config, code = node["unique_id"], node["config"], versions.code
    if config["materialized"] not in REPEATABLE or code.hooks(node) or code.mention(id, QUERYING):
        return False
    if config["materialized"] == "weir_parts":
        return reads != reading.ANYTHING
    # The SQL of a generic test is never parsed, so only those that are known to keep to their arguments count.
    if test := node.get("test_metadata"):
        is_known = test["namespace"] == "weir" or test["name"] in DIMENSIONS
        if not is_known or config["store_failures"] or SUBQUERY.search(f"{test['kwargs']} {config['where']}"):
            return False
    is_own = test or "weir_feed" in config["meta"]
    return reads in (reading.ROWS, reading.PARENTS) and bool(is_own or not code.mention(id, RUNS))
