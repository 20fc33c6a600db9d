"""Find a key's rows in the published models, through the columns that lineage shows to be copies of the key's."""

from collections.abc import Iterator

from weir.privacy.lineage import Input, Lineage, Model, Personal
from weir.privacy.masking import masked, more
from weir.state import warehouse
from weir.text import terminal
from weir.text.names import identifier


def mart_rows(personal: Personal, feed: str, wanted: dict[str, list[str]], limit: int) -> Iterator[str]:
    lineage, keyless = personal.lineage, []
    staging = lineage.of_feed(feed, "staging")
    for mart in (model for model in lineage.models.values() if model.meta.get("publish")):
        sources = {column: _sources(lineage, mart.table, column) for column in lineage.columns.get(mart.table, [])}
        copies = {
            name: [column for column, inputs in sources.items() if Input(staging or "", name.lower()) in inputs]
            for name in wanted
        }
        if any(copies.values()):
            yield _rows(personal, mart, copies, wanted, limit)
        elif any(input.table == staging for inputs in sources.values() for input in inputs):
            keyless.append(mart.name)
    if keyless:
        yield f"Also made from {feed}, with no column that holds this key: {', '.join(keyless)}."
    outcome = "select max_by(coalesce(outcome, ''), run_number) in ('published', 'unchanged') from audit.runs"
    if not warehouse.value(lineage.connection, outcome):
        yield "The last build published nothing, so readers may see other rows than the warehouse has."


def _sources(lineage: Lineage, table: str, column: str) -> set[Input]:
    """Every column that this one is made from, as far back as staging."""
    found, waiting = set(), [Input(table, column)]
    while waiting:
        if (step := waiting.pop()) not in found:
            found.add(step)
            model = lineage.models.get(step.table)
            if model and "weir_role" not in model.meta and (origin := lineage.origins(step.table).get(step.column)):
                waiting += [input._replace(is_copy=input.is_copy and step.is_copy) for input in origin.inputs]
    return found


def _rows(
    personal: Personal, mart: Model, copies: dict[str, list[str]], wanted: dict[str, list[str]], limit: int
) -> str:
    held = {name: columns for name, columns in copies.items() if columns}
    conditions = [
        " or ".join(f"list_contains(${number}, cast({identifier(column)} as varchar))" for column in columns)
        for number, columns in enumerate(held.values(), start=1)
    ]
    columns = [identifier(name) for name in personal.lineage.columns[mart.table] if not name.startswith("_")]
    query = f"""
        select {", ".join(columns)}, count(*) over () as _total from {mart.relation}
        where ({") and (".join(conditions)}) order by all limit {limit}
    """
    rows = warehouse.records(personal.lineage.connection, query, *(wanted[name] for name in held))
    total = max((row.pop("_total") for row in rows), default=0)
    by = " and ".join(" or ".join(columns) for columns in held.values())
    lacks = [name for name in copies if name not in held]
    note = f" (no column holds {', '.join(lacks)} as delivered)" if lacks else ""
    table = terminal.table(masked(rows, personal.columns(mart.table)))
    return (
        f"{mart.name} has {total:,} row(s) with that {by}{note}{':' if rows else '.'}\n{table}{more(total, len(rows))}"
    )
