"""Prove from a model's SQL that it can be built part by part, and find the parents that it only looks rows up in.

It can if each of its parts is made from the same part of one table, its `rows`, and from no other part of it.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from weir.build.reading import RUNS
from weir.privacy.lineage.trace import qualified, table_name

PENDING = "weir_pending"
"""Stands for the list of pending parts in `weir.is_pending`."""
VALIDITY = ({"version_number", "valid_from"}, {"valid_to"})
"""The columns in the two halves of `weir.valid_at`."""


class UnfollowableError(Exception):
    """The message says what the SQL does, in words that follow "it"."""


@dataclass
class _Output:
    reads: Counter[str] = field(default_factory=Counter)
    copies: dict[str, str] = field(default_factory=dict)
    """For each column that is a plain copy, its name in `rows` or, if `is_plain`, in the one table that is read."""
    is_plain: bool = False
    """It has every row of one table."""


def shape(sql: str, rows: str, column: str, catalog: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Either the `obstacle` to following it, or the `lookups` of those parents that it reads in no other way."""
    catalog = {**catalog, RUNS: ["run_number"]}
    try:
        follower = _Follower(rows, column.strip('"').lower(), catalog)
        query = qualified(sql, catalog)
        output = follower.output(traverse_scope(query)[-1])
        if unseen := [table.name for table in query.find_all(exp.Table) if id(table) not in follower.seen]:
            raise UnfollowableError(f"names {unseen[0]} in a way that weir cannot follow")
        if rows not in output.reads or output.copies.get(follower.column) != follower.column:
            raise UnfollowableError(f"does not take its column {column} as it is from {rows}")
    except UnfollowableError as error:
        return {"obstacle": str(error)}
    except Exception:  # sqlglot raises many kinds on SQL that it does not know.
        return {"obstacle": "has SQL that weir cannot read"}
    counts = Counter(lookup["table"] for lookup in follower.lookups)
    return {"lookups": [one for one in follower.lookups if counts[one["table"]] == output.reads[one["table"]]]}


class _Follower:
    def __init__(self, rows: str, column: str, catalog: Mapping[str, Sequence[str]]) -> None:
        self.rows, self.column, self.catalog = rows, column, catalog
        self.lookups: list[dict[str, Any]] = []
        self.seen: set[int] = set()

    def output(self, source: Scope | exp.Expr) -> _Output:
        if not isinstance(source, Scope):
            if not isinstance(source, exp.Table) or not source.name:  # A series: any other function reads anything.
                return _Output()
            if (
                (name := table_name(source)) not in self.catalog
                or source.args.get("pivots")
                or source.alias_column_names
            ):
                raise UnfollowableError(f"reads {name} in a way that weir cannot follow")
            return _Output(Counter([name]), {column: column for column in self.catalog[name]}, True)
        query = source.expression
        sources = {alias: self.output(inner) for alias, (_, inner) in source.selected_sources.items()}
        self.seen |= {id(node) for node, _ in source.selected_sources.values()}
        sides = [self.output(side) for side in source.set_operation_scopes]
        nested = [self.output(inner) for inner in source.subquery_scopes]
        reads = sum((one.reads for one in (*sources.values(), *sides, *nested)), Counter[str]())
        carriers = [alias for alias, one in sources.items() if self.rows in one.reads]
        is_plain = {name for name, value in query.args.items() if value} <= {"with_", "expressions", "from_"}
        if self.rows not in reads:
            self._check(query, {})
            if is_plain and isinstance(query, exp.Select) and len(sources) == 1 and not nested:
                [(alias, only)] = sources.items()
                copies = _copies(query, {(alias, name): copied for name, copied in only.copies.items()})
                return _Output(reads, copies, only.is_plain and len(copies) == len(query.selects))
            return _Output(reads)
        if isinstance(query, exp.SetOperation) and all(self.rows in side.reads for side in sides):
            self._check(query, {})
            left, right = (side.named_selects for side in (query.left, query.right))
            pairs = zip(left, left if query.args.get("by_name") else right, strict=True)
            same = {a: sides[0].copies[a] for a, b in pairs if sides[0].copies.get(a, 0) == sides[1].copies.get(b)}
            return _Output(reads, same)
        if not isinstance(query, exp.Select) or len(carriers) != 1 or any(self.rows in one.reads for one in nested):
            raise UnfollowableError(f"mixes rows of {self.rows} with others, or reads it twice")
        known = {(carriers[0], name): copied for name, copied in sources[carriers[0]].copies.items()}
        self._check(query, known)
        for join in query.args.get("joins") or []:
            is_optional = join.alias_or_name == carriers[0] and (join.side or join.method)
            if is_optional or join.side in ("RIGHT", "FULL") or join.method == "POSITIONAL":
                raise UnfollowableError(f"has a right or full join, or joins {self.rows} as the optional side")
            if join.alias_or_name != carriers[0] and (joined := sources.get(join.alias_or_name)) and joined.is_plain:
                self._note_lookup(query, join, joined, known)
        return _Output(reads, _copies(query, known))

    def _check(self, query: exp.Expr, known: dict[tuple[str, str], str]) -> None:
        """Refuse whatever lets one part's rows have a say in another's."""

        def is_part(value: exp.Expr) -> bool:
            return _copied(value, known) == self.column

        own = [node for node in query.walk() if node.find_ancestor(exp.Select, exp.SetOperation) is query]
        for node in own:
            if isinstance(node, exp.In) and PENDING in node.sql() and not is_part(node.this):
                raise UnfollowableError(f"calls weir.is_pending on another column than {self.column} of {self.rows}")
            if not known and not isinstance(query, exp.SetOperation):
                continue
            if isinstance(node, exp.Window) and not any(map(is_part, node.args.get("partition_by") or [])):
                raise UnfollowableError(f"has a window that is not partitioned by {self.column}")
            is_distinct_on = isinstance(node, exp.Distinct) and node.args.get("on")
            if is_distinct_on or isinstance(
                node, exp.Limit | exp.Offset | exp.Fetch | exp.Rollup | exp.Cube | exp.GroupingSets
            ):
                raise UnfollowableError(f"picks or totals rows across values of {self.column}")

    def _note_lookup(
        self, query: exp.Select, join: exp.Join, joined: _Output, known: dict[tuple[str, str], str]
    ) -> None:
        theirs = {(join.alias_or_name, name): copied for name, copied in joined.copies.items()}
        on = join.args.get("on") or exp.true()
        terms = list(on.flatten()) if isinstance(on, exp.And) else [on]
        equal = [
            (mine, other)
            for term in terms
            if isinstance(term, exp.EQ)
            for one, two in ((term.left, term.right), (term.right, term.left))
            if (mine := _copied(one, known)) and (other := _copied(two, theirs))
        ]
        halves = [
            term
            for kinds, names in zip(((exp.GTE, exp.Case), (exp.LT, exp.Coalesce)), VALIDITY, strict=True)
            for term in terms
            if isinstance(term, kinds[0]) and isinstance(term.expression, kinds[1])
            if {_copied(column, theirs) for column in term.expression.find_all(exp.Column)} == names
        ]
        times = {_copied(term.this, known) for term in halves}
        time = times.pop() if len(halves) == 2 and len(times) == 1 and not join.method else None
        # sqlglot takes some uses of a column for other things, so any word that names one counts.
        clauses = [clause for clause in query.iter_expressions() if not isinstance(clause, exp.With)]
        text = " ".join(clause.sql() for clause in clauses)
        for term in halves if time else []:
            text = text.replace(term.sql(), "")
        for alias in {other.alias_or_name for other in query.args["joins"]} - {join.alias_or_name, ""}:
            text = re.sub(rf"(?<![\w.]){re.escape(alias)}\.\w+", "", text)  # Another table's column of the same name.
        used = {
            copied for name, copied in joined.copies.items() if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", text)
        }
        stars = (star for clause in clauses for star in clause.find_all(exp.Star, exp.Columns, exp.TableColumn))
        if equal and all(isinstance(star.parent, exp.Count) for star in stars):
            [table] = joined.reads
            self.lookups.append({"table": table, "on": equal, "time": time, "columns": sorted(used)})


def _copied(value: exp.Expr, known: Mapping[tuple[str, str], str]) -> str | None:
    return known.get((value.table, value.name)) if isinstance(value, exp.Column) else None


def _copies(query: exp.Select, known: Mapping[tuple[str, str], str]) -> dict[str, str]:
    return {select.alias_or_name: name for select in query.selects if (name := _copied(select.unalias(), known))}
