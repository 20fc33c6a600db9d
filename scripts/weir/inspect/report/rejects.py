"""The sections on rejected rows: by rule, and by file."""

from itertools import groupby

from weir.engines.base import Engine
from weir.privacy.lineage import Personal
from weir.privacy.masking import Row, rejected_rows
from weir.state import warehouse

EXAMPLES = 3
FILES = 300
ROWS_OF_A_FILE = 500
ROWS = 3000
FIRST_ROWS = 20
"""What is listed of a file that has too many."""


def by_rule(engine: Engine, personal: Personal) -> list[Row]:
    """Each rule that rows break, the most broken first, with its latest examples."""
    columns = "feed, path, record_number, rule, column_name, value, reason"
    rule = "partition by severity, feed, rule, column_name"
    query = f"""
        with broken as (
            select 'error' as severity, {columns} from audit.quarantine
            union all
            select 'warn', {columns} from audit.warnings
        ),
        ranked as (
            select
                *,
                count(*) over ({rule}) as failures,
                row_number() over ({rule} order by path desc, record_number) as place
            from broken
        )
        select * from ranked where place <= {EXAMPLES}
        order by severity, failures desc, feed, rule, column_name, place
    """
    rows = rejected_rows(personal, engine.records(query))
    rules = groupby(rows, lambda row: (row["severity"], row["feed"], row["rule"], row["column_name"]))
    return [examples[0] | {"examples": examples} for examples in (list(group) for _, group in rules)]


def by_file(engine: Engine, personal: Personal) -> Row | None:
    """Held files first, then the latest. Each has its rejected `rows` while the page has room for them."""
    query = f"""
        select delivery_id, feed, path, revision, status, rows_received, rows_quarantined, count(*) over () as total
        from audit.deliveries where status in ('accepted', 'held') and rows_quarantined > 0
        order by status desc, landed_in desc, batch_date desc nulls last, path limit {FILES}
    """
    files, room, wanted = warehouse.records(personal.lineage.connection, query), ROWS, {}
    for file in files:
        count = file["rows_quarantined"] if file["rows_quarantined"] <= ROWS_OF_A_FILE else FIRST_ROWS
        if count <= room:
            wanted[file["delivery_id"]], room = count, room - count
    if not wanted:
        return None
    query = f"""
        select * from (
            select
                delivery_id, feed, record_number, rule, column_name, value, reason,
                dense_rank() over (partition by delivery_id order by record_number) as place
            from audit.quarantine where delivery_id in ({", ".join(map(str, wanted))})
        ) as ranked
        where place <= case delivery_id {" ".join(f"when {id} then {count}" for id, count in wanted.items())} end
        order by delivery_id, record_number, column_name, rule
    """
    broken = groupby(rejected_rows(personal, engine.records(query)), lambda row: row["delivery_id"])
    rows = {id: [list(rules) for _, rules in groupby(found, lambda row: row["place"])] for id, found in broken}
    return {"files": [file | {"rows": rows.get(file["delivery_id"], [])} for file in files], "total": files[0]["total"]}
