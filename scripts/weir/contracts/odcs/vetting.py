"""Decide which imported rules are only data. The others would run as SQL or Jinja in every build."""

import math
import re
from dataclasses import replace
from typing import Any

import duckdb

from weir.contracts.arguments import TESTS, check_arguments, is_jinja
from weir.contracts.odcs.vocabulary import REFERENCE, as_meant
from weir.contracts.propose.naming import keywords
from weir.contracts.schema import Contract, Rule
from weir.errors import WeirError

TOKEN = re.compile(r"""'[\w .:/-]*'|"?[^\W\d]\w*"?\s*\(?|\d+(?:\.\d+)?|<=|>=|<>|!=|--|/\*|\S""")
OPERATORS = {"=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/", ",", "(", ")"}
WORDS = {"and", "or", "not", "is", "null", "in", "between", "true", "false"}
MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+( ?(Z|UTC|[+-][\d:]+))?)?|\d\d:[\d:.]+")


def as_data(rule: Rule, contract: Contract) -> Rule:
    """The same rule, less a name that dbt would refuse, and spelled so that awkward values stay text."""
    rule = replace(rule, name=rule.name if re.fullmatch(r"[a-zA-Z_]\w*", str(rule.name), re.ASCII) else None)
    match rule.test, rule.arguments:
        case "accepted_values", {"values": list(values), **rest} if not rest and _kind(rule, contract) == "string":
            # dbt's test pastes its values into SQL as they are. A null passes anyway.
            values = [value for value in values if value is not None]
            if all(map(_is_inert, values)):
                return replace(rule, arguments={"values": values})
            texts = (str(as_meant(value)) for value in values)
            escaped = (re.sub(r"[^\w ]", lambda found: rf"\x{{{ord(found[0]):x}}}", text) for text in texts)
            return replace(rule, test="weir.fits_pattern", arguments={"pattern": "|".join(escaped)})
    return rule


def is_data(rule: Rule, contract: Contract) -> bool:
    """Whether the rule is one of weir's with plain arguments. Its SQL, if any, only compares the feed's columns."""
    if rule.where and not only_compares(rule.where, contract):
        return False
    values = list(rule.arguments.values())
    match rule.test, rule.arguments:
        case "not_null" | "unique", _:
            return not values
        case "weir.in_range", _:
            is_number = _kind(rule, contract) in ("integer", "number")
            return all(_is_number(value) if is_number else MOMENT.fullmatch(str(value)) for value in values)
        case "accepted_values", {"values": [*allowed], **rest} if allowed and rest.keys() <= {"quote"}:
            return all(map(_is_inert if rest.get("quote", True) is True else _is_number, allowed)) and all(
                isinstance(value, bool) for value in rest.values()
            )
        case "weir.fits_pattern", {"pattern": str(pattern), **rest} if not rest:
            return not is_jinja(pattern)
        case "weir.holds", {"expression": expression, **rest} if not rest:
            return only_compares(expression, contract)
        case "relationships", {"to": str(parent), "field": str(field), **rest} if not rest:
            return bool(REFERENCE.fullmatch(parent) and re.fullmatch(r"\w+", field))
    return rule.test in TESTS and all(map(_is_word_or_number, values))


def obstacle(rule: Rule, contract: Contract, models: set[str]) -> str | None:
    """Why the rule could not run here, trusted or not."""
    try:
        check_arguments(rule)
    except WeirError as error:
        return f"it has a mistake: {str(error).removesuffix('.')}"
    if rule.test in ("weir.fits_pattern", "weir.has_length") and _kind(rule, contract) != "string":
        return "its column is not text"
    if rule.test == "weir.fits_pattern":
        try:
            duckdb.execute("select regexp_full_match('', ?)", [str(rule.arguments.get("pattern"))])
        except duckdb.Error:
            return "DuckDB's regular expressions cannot express it"
    if rule.test in ("weir.value_anomaly", "weir.duplicate_people"):
        same = rule.arguments.get("same") or []
        named = [rule.arguments.get("entity"), rule.arguments.get("id"), *(same if isinstance(same, list) else [same])]
        if any(name and not is_jinja(name) and name not in contract.by_name for name in named):
            return "it names a column that the feed lacks"
    if rule.test == "relationships":
        parent = REFERENCE.fullmatch(str(rule.arguments.get("to")))
        if parent and parent[1] not in models:
            return f"the project has no {parent[1]}. Import both contracts in one command"
    return None


def _is_word_or_number(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(_is_number(item) or (isinstance(item, str) and item.isidentifier()) for item in items)


def _kind(rule: Rule, contract: Contract) -> str | None:
    return next((column.kind for column in contract.columns if column.name == rule.column), None)


def _is_number(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _is_inert(value: Any) -> bool:
    """Between quotes, it is one string on any engine: each of its own quotes is doubled, and follows no backslash."""
    if not isinstance(value, str):
        return _is_number(value)
    return "'" not in value.replace("''", "") and "\\'" not in value and not is_jinja(value)


def only_compares(sql: Any, contract: Contract) -> bool:
    """No function, query, comment or Jinja, and no way out of the brackets that it is put in."""
    if not isinstance(sql, str):
        return False
    names = set(contract.by_name)
    allowed = OPERATORS | WORDS | (names - keywords()) | {f'"{name}"' for name in names}
    depth = 0
    for token in TOKEN.findall(sql):
        word = token.rstrip("( \t\r\n").lower() or token
        is_constant = token[0].isdigit() or (len(token) > 1 and token[0] == "'")
        depth += token.endswith("(") - (token == ")")
        if depth < 0 or not (is_constant or word in (WORDS | {"("} if token.endswith("(") else allowed)):
            return False
    return depth == 0
