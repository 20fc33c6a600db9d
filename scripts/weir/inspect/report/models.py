"""The sections on models: the size of each mart, and the rows of those that ask to be shown."""

import duckdb

from weir.engines.base import Engine
from weir.privacy.lineage import Model, Personal
from weir.privacy.masking import Row, masked
from weir.publish.store import QueryError
from weir.text.names import identifier

SHOWN_ROWS = 12


def marts(engine: Engine, personal: Personal) -> dict[str, int | None]:
    """By table name; None for one that no build has reached."""
    published = [model for model in personal.lineage.models.values() if model.meta.get("publish")]
    return {model.table.partition(".")[2]: _count(engine, model) for model in published}


def shown(engine: Engine, personal: Personal) -> list[Row]:
    """The models with `report` in their meta."""
    return [_shown(engine, personal, model) for model in personal.lineage.models.values() if model.meta.get("report")]


def _count(engine: Engine, model: Model) -> int | None:
    try:
        return int(engine.records(f"select count(*) as total from {model.relation}")[0]["total"])
    except (duckdb.CatalogException, duckdb.BinderException, QueryError):
        return None


def _shown(engine: Engine, personal: Personal, model: Model) -> Row:
    asked = model.meta["report"] if isinstance(model.meta["report"], dict) else {}
    section: Row = {"title": asked.get("title", model.name), "name": model.name, "rows": [], "problem": None}
    if unknown := asked.keys() - {"title", "flag"}:
        return section | {"problem": f"Its meta has the unknown key report.{min(unknown)}. Use title and flag."}
    if (total := _count(engine, model)) is None:
        return section | {"problem": "No build has reached this model yet."}
    columns = [name for name in personal.lineage.columns[model.table] if not name.startswith("_")]
    query = f"""
        select count(nullif(_is_flagged, false)) over () as _flagged, _is_flagged, {", ".join(map(identifier, columns))}
        from (select *, coalesce(({asked.get("flag", "false")}), false) as _is_flagged from {model.relation})
        order by _is_flagged desc, 3 desc nulls last, {", ".join(map(identifier, columns))} limit {SHOWN_ROWS}
    """
    try:
        rows = engine.records(query)
    except (duckdb.Error, QueryError):
        return section | {"problem": f"Its report.flag is not a condition on its columns: {asked.get('flag')}"}
    columns = [name for name in columns if any(row[name] is not None for row in rows)]
    return section | {
        "columns": columns,
        "rows": [[row[name] for name in columns] for row in masked(rows, personal.columns(model.table))],
        "total": total,
        "flagged": rows[0]["_flagged"] if rows else 0,
    }
