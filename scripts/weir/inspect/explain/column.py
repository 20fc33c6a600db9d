"""Where a column comes from, as a tree that ends at the headers of the delivered files."""

import textwrap
from collections.abc import Iterator

from weir.contracts.validation import choices
from weir.errors import WeirError
from weir.privacy.lineage import ANY, EPHEMERAL, Lineage, Model, Origin, Personal
from weir.state import warehouse
from weir.state.home import Home
from weir.text.names import fold

SHOWN_FORMULAS = 3


def explain_column(home: Home, name: str) -> Iterator[str]:
    with warehouse.open_built(home, needs="audit.runs") as connection:
        lineage = Lineage(connection)
        model, column = _find(lineage, name)
        yield "\n".join(_tree(lineage, model.table, column, set()))
        if taint := Personal(lineage).columns(model.table).get(column):
            if taint.doubt:
                yield f"It counts as personal: it may be made from {taint.source}, and {taint.doubt}."
            else:
                yield f"It is personal, as {taint.source} is marked so, and is never published."


def _find(lineage: Lineage, name: str) -> tuple[Model, str]:
    model_name, dot, column = name.lower().partition(".")
    models = [model for model in lineage.models.values() if model.kind != "source"]
    names = {model.table.rpartition(".")[2]: model for model in models} | {m.name.lower(): m for m in models}
    if model_name not in names:
        marts = [model.name for model in models if model.meta.get("publish")]
        raise WeirError(f"No model is named '{model_name}'. {choices(model_name, sorted(marts or names))}")
    model = names[model_name]
    if model.table not in lineage.columns:
        raise WeirError(f"{model.name} has no table: it is ephemeral, or no build has reached it. See: weir status")
    if column not in (columns := lineage.columns[model.table]):
        problem = f"{model.name} has no column '{column}'." if dot else f"Name a column too: {model.name}.COLUMN."
        raise WeirError(f"{problem} {choices(column, sorted(columns))}")
    return model, column


def _tree(lineage: Lineage, table: str, column: str, seen: set[tuple[str, str]]) -> Iterator[str]:
    model = lineage.models.get(table)
    label = f"{model.name if model and model.kind != 'source' else table}.{column}"
    if (table, column) in seen:
        yield f"{label}  (as above)"
        return
    seen.add((table, column))
    yield f"{label}  ({model.file})" if model and "weir_role" not in model.meta else label

    origin = lineage.origins(table).get(column, Origin())
    inputs = dict.fromkeys((t, c) for t, c, _ in origin.inputs if t != ANY and not t.startswith(EPHEMERAL))
    for note in _notes(lineage, model, column, origin) if model else []:
        yield ("│  " if inputs else "   ") + note
    for number, (parent, parent_column) in enumerate(inputs, start=1):
        first, *rest = _tree(lineage, parent, parent_column, seen)
        is_last = number == len(inputs)
        yield ("└─ " if is_last else "├─ ") + first
        yield from (("   " if is_last else "│  ") + line for line in rest)


def _notes(lineage: Lineage, model: Model, column: str, origin: Origin) -> Iterator[str]:
    if model.kind == "source":
        query = """
            select header, count(distinct path), max(path) from raw._headers join raw._deliveries using (delivery_id)
            where feed = ? and folded = ? group by header order by header
        """
        for header, files, last in lineage.connection.execute(query, [model.name, fold(column)]).fetchall():
            yield f'the header "{header}" in {files:,} file(s), such as {last}'
    elif model.meta.get("weir_role") == "screened" and not column.startswith("_"):
        yield from [] if origin.inputs else ["no file has had this column"]
    else:
        formulas = [formula for formula in origin.formulas if formula != "NULL" or not origin.inputs]
        yield from (f"= {textwrap.shorten(formula, 100, placeholder=' …')}" for formula in formulas[:SHOWN_FORMULAS])
        if formulas[SHOWN_FORMULAS:]:
            yield f"and {len(formulas) - SHOWN_FORMULAS} more expression(s)"
    if origin.obstacle:
        yield f"cannot be followed exactly: it has {origin.obstacle}"
