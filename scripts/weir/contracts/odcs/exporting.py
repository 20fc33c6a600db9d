"""A contract as an ODCS document: in the standard's own fields where it has them."""

import re
from decimal import Decimal
from typing import Any

from weir.contracts.arguments import is_jinja
from weir.contracts.odcs.documents import standard
from weir.contracts.odcs.vocabulary import OPTIONS, PERSONAL, PROPERTY, REFERENCE, as_meant, searched
from weir.contracts.schema import Column, Contract, Rule
from weir.contracts.strict import Record

API_VERSION = "v3.1.0"


def export(contract: Contract) -> str:
    settings = contract.settings.written()
    key, members = settings.pop("key", []), [{"username": name} for name in settings.pop("contacts", [])]
    team = {"name": settings.pop("owner", None), "members": members or None}
    settings.pop("version", None)
    properties = {column.name: _property(column, key) for column in contract.columns}
    table = {
        "name": contract.feed,
        "logicalType": "object",
        "physicalType": "file",
        "description": contract.description or None,
        "dataGranularityDescription": contract.grain or None,
        "customProperties": _custom(settings),
        "properties": list(properties.values()),
    }
    for rule in contract.rules:
        element = properties.get(rule.column or "", table)
        if element is table or not _put_in_fields(rule, element):
            element.setdefault("quality", []).append(_quality(rule))
    document = {
        "apiVersion": API_VERSION,
        "kind": "DataContract",
        "id": contract.feed,
        "name": contract.feed,
        "version": f"{contract.settings.version}.0.0",
        "status": "active",
        "schema": [table],
        "team": team if any(team.values()) else None,
    }
    return str(standard().model_validate(document).to_yaml())


def _property(column: Column, key: list[str]) -> Record:
    settings = column.settings.written()
    described: Record = {
        "name": column.name,
        "logicalType": column.kind,
        "physicalType": column.data_type,
        "description": column.description or None,
        "classification": PERSONAL if settings.pop("personal", False) else None,
        "customProperties": _custom(settings),
    }
    if column.name in key:
        described |= {"primaryKey": True, "primaryKeyPosition": key.index(column.name) + 1, "required": True}
    return described


def _custom(settings: Record) -> list[Record] | None:
    return [{"property": PROPERTY, "value": settings}] if settings else None


def _put_in_fields(rule: Rule, column: Record) -> bool:
    """Whether a field of the column could take the rule. Only a relationship has room for a severity."""
    if rule.where:
        return False
    if rule.test == "relationships":
        parent, field = REFERENCE.fullmatch(rule.arguments["to"]), rule.arguments["field"]
        target = f"{parent[1]}.{field}" if parent else ""
        if not re.fullmatch(r"stg_[a-z_]\w*\.[a-z_]\w*", target, re.ASCII):
            return False
        extras = {"severity": rule.severity == "warn" and "warn", "name": rule.name}
        custom = _custom({name: value for name, value in extras.items() if value})
        column.setdefault("relationships", []).append({"to": target.removeprefix("stg_"), "customProperties": custom})
        return True
    if rule.severity == "warn":
        return False
    if rule.test in ("not_null", "unique"):
        column["required" if rule.test == "not_null" else "unique"] = True
        return True
    options = _options(rule, column["logicalType"])
    if not options or options.keys() & column.get("logicalTypeOptions", {}).keys():
        return False
    column.setdefault("logicalTypeOptions", {}).update(options)
    return True


def _options(rule: Rule, kind: str) -> Record:
    takes: dict[str, dict[str, Any]] = {
        "weir.fits_pattern": {"string": str},
        "weir.has_length": {"string": int},
        "weir.in_range": {"integer": int | float, "number": int | float, "date": str, "timestamp": str, "time": str},
    }
    expected = takes.get(rule.test, {}).get(kind)
    if not expected or not all(isinstance(v, expected) and not is_jinja(v) for v in rule.arguments.values()):
        return {}
    names = OPTIONS[rule.test]
    return {names[name]: searched(value) if name == "pattern" else value for name, value in rule.arguments.items()}


def _quality(rule: Rule) -> Record:
    implementation = {"test": rule.test, "arguments": rule.arguments, "where": rule.where}
    custom = {"type": "custom", "engine": "dbt", "implementation": {k: v for k, v in implementation.items() if v}}
    severity = "warning" if rule.severity == "warn" else "error"
    return {"name": rule.name, "severity": severity, **(_metric(rule) or custom)}


def _metric(rule: Rule) -> Record | None:
    match None if rule.where else rule.test, rule.arguments:
        case "not_null", _:
            return {"metric": "nullValues", "mustBe": 0}
        case "unique", _:
            return {"metric": "duplicateValues", "mustBe": 0}
        case "accepted_values", {"values": list(values), **others} if not others:
            return {"metric": "invalidValues", "arguments": {"validValues": list(map(as_meant, values))}, "mustBe": 0}
        case "weir.max_null_ratio", {"ratio": int(ratio) | float(ratio)}:
            return {"metric": "nullValues", "unit": "percent", "mustBeLessOrEqualTo": float(Decimal(str(ratio)) * 100)}
        case "weir.row_count", {"min": int(least), "max": int(most)}:
            between = {"mustBeBetween": [least - 1, most + 1]}  # The standard leaves out both ends.
            return {"metric": "rowCount", **({"mustBe": least} if least == most else between)}
        case "weir.row_count", {"min": int(least), **others} if not others:
            return {"metric": "rowCount", "mustBeGreaterOrEqualTo": least}
        case "weir.row_count", {"max": int(most), **others} if not others:
            return {"metric": "rowCount", "mustBeLessOrEqualTo": most}
    return None
