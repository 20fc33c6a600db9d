"""Tell from a node's SQL what it reads. What cannot be told is taken to be anything."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import exp

ROWS = "rows"
"""Only its parents, and each of its rows is made from one row of one of them."""
PARENTS = "parents"
ANCESTORS = "ancestors"
"""Also tables behind its parents, as `known_rows` does."""
ANYTHING = "anything"
"""The clock, chance, a file, or a table that dbt's graph does not lead to."""

RUNS = "audit.runs"
NOT_CODE = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
UNREPEATABLE = re.compile(
    r"\b(current_(date|time|timestamp)|localtime(stamp)?|tablesample|using\s+sample)\b"
    r"|\b(now|today|ago|get_current_time(stamp)?|current_localtime(stamp)?|transaction_timestamp"
    r"|random|rand|uuid(v[47])?|gen_random_uuid|nextval|getenv|getvariable|current_setting)(?=\s*\()|\bage(?=\s*\([^,()]*\))",
    re.IGNORECASE,
)
FIXED = {"delivery_id", "feed", "path", "revision", "sha256", "batch_date"}
"""The columns of a `deliveries` model that cannot change unless the file's rows are screened again."""


def unrepeatable(sql: str) -> str | None:
    """The word by which it reads the clock, or chance."""
    found = UNREPEATABLE.search(NOT_CODE.sub(" ", sql))
    return found[0] if found else None


def is_opaque(definition: str | None) -> bool:
    """A function that may depend on more than its arguments: one that is not SQL, or has a query or a window."""
    return definition is None or bool(unrepeatable(definition) or re.search(r"(?i)\b(select|over)\b", definition))


def reads(sql: str, parents: Collection[str], ancestors: Collection[str]) -> str:
    """Tables go by `schema.name`, in lower case."""
    import sqlglot  # Importing it is slow, and most builds have no new SQL.
    from sqlglot import exp

    try:
        query = sqlglot.parse_one(sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return ANYTHING
    ctes = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    named = {
        f"{table.db or 'main'}.{table.name}".lower()
        for table in query.find_all(exp.Table)
        if not isinstance(table.this, exp.GenerateSeries) and (table.db or table.name.lower() not in ctes)
    }
    others = named - {*parents, RUNS}
    if any(name not in ancestors and not name.startswith(("weir_state.", "raw._")) for name in others):
        return ANYTHING
    return ANCESTORS if others else ROWS if _is_row_wise(query) else PARENTS


def _is_row_wise(query: "exp.Expr") -> bool:
    """It only picks rows and columns, stacks such queries, and looks up the files that the rows came from."""
    from sqlglot import exp

    for node in query.walk():
        if isinstance(node, exp.Select):
            clauses = {name for name, value in node.args.items() if value}
            is_nested = not isinstance(node.parent, exp.CTE | exp.Union | None)
            if is_nested or "from_" not in clauses or clauses - {"with_", "expressions", "from_", "joins", "where"}:
                return False
        elif isinstance(node, exp.Join):
            on, select = node.args.get("on"), node.parent
            used = [c for c in select.walk() if c.parent_select is select] if select else []
            if not isinstance(on, exp.EQ) or {on.left.name, on.right.name} != {"_delivery_id", "delivery_id"}:
                return False
            theirs = {c.name for c in used if isinstance(c, exp.Column) and c.table in ("", node.alias_or_name)}
            if theirs - FIXED or any(isinstance(c, exp.Star | exp.Dot) for c in used):
                return False
        elif isinstance(node, exp.Window | exp.AggFunc | exp.Except | exp.Intersect | exp.Limit | exp.Pivot) or (
            (isinstance(node, exp.Union) and node.args.get("distinct"))
            or (isinstance(node, exp.Alias) and node.alias.lower() == "_built_in")
        ):
            return False
    return True
