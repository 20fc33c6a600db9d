"""Propose a reference where a column's values are keys of another feed, and that cannot be chance."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract, schema
from weir.contracts.propose import naming, rules
from weir.contracts.propose.columns import Column
from weir.contracts.propose.parents import Parents
from weir.dbt.macros import Macros
from weir.scaffold.writing import as_yaml
from weir.state import warehouse
from weir.text.names import identifier

LEAST_SHARE = 0.9
"""Of a column's distinct values. The others may have come before their parents."""
FEWEST_CODES = 5
KINDS = ("integer", "string")
SUFFIX = re.compile(r"(^|_)(id|key|uuid|guid|code|no|nr|number|ref|reference)$")
CONSEQUENCES = (
    "A reference only warns, as a row may come before its parent. Without severity: warn, such a row waits in "
    "quarantine. Either way, whatever blocks the parent feed now holds back this one's group too."
)


@dataclass(frozen=True)
class Candidate:
    column: Column
    value: str
    """SQL for it in `landed`."""
    has_codes: bool
    """Its values are many enough, and unlike numbers or initials, so that they do not match by chance."""
    is_unique: bool


@dataclass(frozen=True)
class Match:
    evidence: int
    feed: str
    key: str
    found: int
    values: int


def propose_references(
    parents: Parents,
    connection: Connection,
    weir: Macros,
    columns: list[Column],
    value: Callable[[Column], str],
    notes: list[str],
) -> list[str]:
    """Add each reference to its column's tests and to the notes. Return the models that screening must wait for."""
    contracts = list(parents.contracts())
    possible = [column for column in columns if contracts and schema.kind_of(column.data_type) in KINDS]
    candidates = [_candidate(connection, column, value(column)) for column in possible]
    matches: dict[str, list[Match]] = {column.name: [] for column in possible}
    for contract in contracts:
        for name, match in _matches(parents, connection, weir, contract, candidates):
            matches[name].append(match)

    waits_for = set()
    for column in possible:
        most = max((match.evidence for match in matches[column.name]), default=0)
        best = [match for match in matches[column.name] if match.evidence == most]
        if len(best) > 1:
            rivals = " or ".join(f"{match.feed}.{match.key}" for match in best)
            notes.append(f"{column.name} could refer to {rivals}, so no reference is proposed.")
        elif best:
            [match] = best
            to = as_yaml(f"ref('stg_{match.feed}')")
            field = as_yaml(identifier(match.key) if match.key in naming.keywords() else match.key)
            column.tests.append(f"relationships: {{arguments: {{to: {to}, field: {field}}}, {rules.WARN}}}")
            notes.append(
                f"{column.name} refers to {match.feed}.{match.key}, "
                f"which has {match.found:,} of its {match.values:,} distinct values."
            )
            waits_for.add(f"stg_{match.feed}")
    notes += [CONSEQUENCES] * bool(waits_for)
    return sorted(waits_for)


def _candidate(connection: Connection, column: Column, value: str) -> Candidate:
    query = rf"""
        select count(distinct value) filter (regexp_matches(value, '\pL') and length(value) > 2),
            count(distinct value), count(distinct (_delivery_id, value)) = count(*)
        from (select _delivery_id, cast({value} as varchar) as value from landed)
    """
    [(codes, values, is_unique)] = connection.execute(query).fetchall()
    return Candidate(column, value, codes >= max(FEWEST_CODES, values / 2), is_unique)


def _matches(
    parents: Parents, connection: Connection, weir: Macros, contract: Contract, candidates: list[Candidate]
) -> Iterator[tuple[str, Match]]:
    def evidence(candidate: Candidate, key: schema.Column) -> int:
        return _evidence(parents.child, candidate, contract.feed, key)

    keys = _possible_keys(contract)
    if not any(evidence(candidate, key) for candidate in candidates for key in keys):
        return
    parents.load(connection, weir, contract, keys)
    key = next((key for key in keys if contract.settings.key or _never_repeats(connection, key)), None)
    for candidate in candidates:
        if key and evidence(candidate, key):
            query = f"""
                select count(*) filter (value in (select {identifier(key.name)} from members)), count(value)
                from (select distinct {candidate.value} as value from landed)
            """
            [(found, values)] = connection.execute(query).fetchall()
            if found and found >= LEAST_SHARE * values:
                yield candidate.column.name, Match(evidence(candidate, key), contract.feed, key.name, found, values)


def _possible_keys(contract: Contract) -> list[schema.Column]:
    """The key, less the time of a version. With none, the columns that are named like one, the likeliest first."""
    if contract.settings.key:
        keys = [c for c in contract.columns if c.name in contract.settings.key and c.kind not in ("date", "timestamp")]
        return keys if len(keys) == 1 and keys[0].kind in KINDS else []
    if contract.deletes:  # A build refuses a reference to a full extract that has no key.
        return []
    keys = [c for c in contract.columns if c.kind in KINDS and (naming.ID.search(c.name) or naming.CODE.search(c.name))]
    return sorted(keys, key=lambda c: (c.name != "id", not _names(c.name, contract.feed), not naming.ID.search(c.name)))


def _never_repeats(connection: Connection, key: schema.Column) -> bool:
    name = identifier(key.name)
    query = f"select count(distinct (_delivery_id, {name})) = count(*) from members where {name} is not null"
    return bool(warehouse.value(connection, query))


def _evidence(child: str, candidate: Candidate, feed: str, key: schema.Column) -> int:
    """3 if the column is named after the feed, 2 after its key, 1 if only its values can tell, and otherwise 0."""
    name = candidate.column.name
    # The order_id of us_orders numbers its own rows, whatever other orders there are.
    is_own = candidate.is_unique and any(word.endswith("s") and _names(name, word) for word in child.split("_"))
    if is_own or schema.kind_of(candidate.column.data_type) != key.kind:
        return 0
    if _names(name, feed):
        return 3
    if SUFFIX.sub("", key.name) and f"_{name}".endswith(f"_{key.name}"):
        return 2
    return int(candidate.has_codes and not (candidate.is_unique and SUFFIX.fullmatch(name)))


def _names(column: str, feed: str) -> bool:
    """As customer, customer_id and ship_to_customer_no name the feed customers. A column customers counts them."""
    stem = SUFFIX.sub("", column)
    forms = [f"{stem}s", f"{stem}es", re.sub("y$", "ies", stem)]
    is_count = stem == column and stem.endswith("s")
    return bool(stem) and not is_count and any(f"_{form}".endswith(f"_{feed}") for form in [stem, *forms])
