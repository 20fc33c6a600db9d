"""Which columns are personal: those marked so, and those whose values are made from one."""

import re
from dataclasses import dataclass

from weir.contracts import Contract
from weir.contracts.schema import declares_feed
from weir.privacy.lineage.graph import Lineage
from weir.privacy.lineage.models import ANY, EPHEMERAL, Model, Origin
from weir.state import warehouse
from weir.text.names import fold

QUOTING_TABLES = ("audit.quarantine", "audit.warnings", "audit.skipped")
EVENT_COLUMNS = ("_event_date", "first_event_date", "last_event_date")


@dataclass(frozen=True)
class Taint:
    source: str
    """The marked column, as `model.column`."""
    doubt: str | None = None
    """Set if the column only may be made from it: where the trail was lost, and why."""


Taints = dict[str, Taint]


class Personal:
    def __init__(self, lineage: Lineage) -> None:
        self.lineage = lineage
        self._known: dict[str, Taints] = {}
        contracts = warehouse.stored_contracts(lineage.connection)
        for model in lineage.models.values():
            if model.meta.get("weir_role") == "staging":
                self._known |= _of_feed(lineage, model, contracts.get(model.meta["weir_feed"]))
        self._mentions = {
            table: re.compile(r'"?\s*\.\s*"?'.join(map(re.escape, table.split("."))) + r"(?!\w)")
            for table in (*lineage.models, *self._known)
        }

    @property
    def marks(self) -> dict[str, list[str]]:
        """The columns that each model's YAML marks personal."""
        return {table: sorted(_marked(model)) for table, model in self.lineage.models.items()}

    def columns(self, table: str) -> Taints:
        """A table's personal columns, by their names in lower case."""
        reads: dict[str, list[str]] = {}
        self._gather(table, reads)
        # An incremental model may read itself, so go round until nothing more is found.
        while [name for name, tables in reads.items() if self._spread(name, tables)]:
            pass
        return self._known[table]

    def of_feed(self, feed: str) -> set[str] | None:
        """None for a feed that the project no longer has, of which nothing can be said."""
        staging = self.lineage.of_feed(feed, "staging")
        return set(self.columns(staging)) if staging else None

    def of_query(self, sql: str, columns: list[str]) -> Taints:
        above = next((taint for table in self._named_in(sql) for taint in self.columns(table).values()), None)
        return self._tainted(self.lineage.of_query(sql, columns), above, "the query") if above else {}

    def _gather(self, table: str, reads: dict[str, list[str]]) -> None:
        """Note the tables that each unresolved model reads, by `ref` or by name, parents first."""
        if table not in self._known:
            model = self.lineage.models.get(table)
            self._known[table] = _marked(model) if model else {}
            if model:
                tables = [*model.parents, *self._named_in(model.sql or "")]
                for parent in tables:
                    self._gather(parent, reads)
                reads[table] = tables

    def _spread(self, table: str, reads: list[str]) -> bool:
        """Find more of a model's personal columns. Its SQL is parsed only if it reads a table that has one."""
        model, taints = self.lineage.models[table], self._known[table]
        above = next((taint for parent in reads for taint in self._known[parent].values()), None)
        if above is None:
            return False
        if table.startswith(EPHEMERAL):  # Its SQL is followed as part of its children's.
            found = {} if ANY in taints else {ANY: above}
        else:
            origins = self.lineage.origins(table)
            open_ = {
                column: origins[column] for column in origins if column not in taints and column not in model.marks
            }
            found = self._tainted(open_, above, model.file)
        taints |= found
        return bool(found)

    def _named_in(self, sql: str) -> list[str]:
        sql = sql.lower()
        return [t for t, mention in self._mentions.items() if t.rpartition(".")[2] in sql and mention.search(sql)]

    def _tainted(self, origins: dict[str, Origin], above: Taint, place: str) -> Taints:
        taints = {}
        for column, origin in origins.items():
            found = []
            for table, name, _ in origin.inputs:
                there = {ANY: above} if table == ANY else self.columns(table)
                if name == ANY:
                    found += [Taint(taint.source, f"{place} has {origin.obstacle}") for taint in there.values()]
                elif name in there:
                    found.append(there[name])
            if found:
                taints[column] = min(found, key=lambda taint: taint.doubt is not None)
        return taints


def _of_feed(lineage: Lineage, staging: Model, contract: Contract | None) -> dict[str, Taints]:
    """A feed's own tables need no parsing: they have the contract's columns."""
    feed, taints = staging.meta["weir_feed"], _marked(staging)
    headers = {fold(name): taint for name, taint in taints.items()}
    for column in contract.columns if contract else []:
        if column.settings.personal:  # If the contract no longer loads, both its old marks and its new ones count.
            taints.setdefault(column.name.lower(), Taint(f"{staging.name}.{column.name}"))
        if taint := taints.get(column.name.lower()):
            headers |= {fold(name): taint for name in (column.name, *column.settings.aliases)}
    if contract and (taint := taints.get((contract.settings.event_time or "").lower())):
        taints |= dict.fromkeys(EVENT_COLUMNS, taint)

    known, whole = {}, next(iter(taints.values()), None)
    for model in lineage.models.values():
        columns = lineage.columns.get(model.table, list(taints))
        if model.meta.get("weir_feed") == feed:
            known[model.table] = {column: taints[column] for column in columns if column in taints}
        elif model.kind == "source" and model.name == feed and declares_feed(model.meta):
            known[model.table] = _marked(model) | {
                name: headers[fold(name)] for name in columns if fold(name) in headers
            }
            known[model.table] |= {"_malformed": whole} if whole else {}
    known[staging.table] = taints
    # A row's version may start at its `latest_by`.
    start = taints.get(((contract and contract.settings.latest_by) or "").lower())
    known[f"weir_state.{staging.table.partition('.')[2]}__fates"] = taints | ({"_at": start} if start else {})
    return known | {table: dict.fromkeys(("value", "record", "line"), whole) for table in QUOTING_TABLES if whole}


def _marked(model: Model) -> Taints:
    return {column: Taint(f"{model.name}.{column}") for column, is_personal in model.marks.items() if is_personal}
