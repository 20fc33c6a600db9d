"""Read and write a contract as weir's own YAML, without running dbt."""

from collections.abc import Iterator
from typing import Any

import yaml

from weir.contracts.loading import Node, checked_contract
from weir.contracts.odcs.terms import REFERENCE, STATISTICAL, Field, Record, Rule, Terms
from weir.contracts.propose.naming import keywords
from weir.errors import WeirError
from weir.scaffold.writing import BRACE, as_text

NOT_ARGUMENTS = ("test_name", "name", "description", "config", "severity", "where", "tags", "column_name")


def read(document: Record, file: str) -> Iterator[Terms]:
    models = {model["name"]: model for model in document.get("models") or []}
    sources = [source for source in document.get("sources") or [] if source["name"] == "raw"]
    for table in (table for source in sources for table in source["tables"]):
        if not (model := models.get(f"stg_{table['name']}")):
            raise WeirError(f"{file} has the source {table['name']} but not its model stg_{table['name']}. Add it.")
        terms = Terms(table["name"], _meta(table), rules=list(_rules(model, None)))
        for column in model["columns"]:
            terms.columns.append(Field(column["name"], column.get("data_type", ""), settings=_meta(column)))
            terms.rules += _rules(column, column["name"])
        yield terms


def _meta(node: Record) -> Record:
    meta: Record = _mapped({**node.get("meta", {}), **node.get("config", {}).get("meta", {})}, _unescaped)
    return meta


def _unescaped(text: str) -> str:
    return text.replace(BRACE, "{")


def _rules(node: Record, column: str | None) -> Iterator[Rule]:
    for test in node.get("data_tests") or node.get("tests") or []:
        listed: Any = {test: None} if isinstance(test, str) else test
        name, body = (listed["test_name"], listed) if "test_name" in listed else next(iter(listed.items()))
        body = {**(body or {}), **(body or {}).get("config", {})}
        given = body.get("arguments", body)
        arguments = {key: value for key, value in given.items() if key not in NOT_ARGUMENTS}
        severity = body.get("severity", STATISTICAL.get(name, "error")).lower()
        yield Rule(name, column or given.get("column_name"), arguments, severity, body.get("where"), body.get("name"))


def write(terms: Terms) -> str:
    """Descriptions and settings stay text. The rules must have been vetted."""
    table = {"name": terms.feed, **_texts(terms.description, terms.settings)}
    columns = [
        {"name": column.name, "data_type": column.data_type, "quote": column.name.lower() in keywords()}
        | _texts(column.description, column.settings)
        | {"data_tests": _tests(terms, column.name)}
        for column in terms.columns
    ]
    model = {"name": f"stg_{terms.feed}", **_texts(terms.grain, {}), "data_tests": _tests(terms, None)}
    document = {
        "sources": [{"name": "raw", "tables": [_filled(table)]}],
        "models": [_filled(model) | {"columns": [_filled(column) for column in columns]}],
    }
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)


def referenced_models(terms: Terms) -> list[str]:
    targets = (str(rule.arguments.get("to")) for rule in terms.rules if rule.test == "relationships")
    return sorted({found[1] for found in map(REFERENCE.fullmatch, targets) if found} - {f"stg_{terms.feed}"})


def checked(terms: Terms, file: str) -> Record:
    """The settings with their defaults, and each column's under `columns`. Raises WeirError at a mistake."""
    columns: list[Node] = [
        {"name": column.name, "data_type": column.data_type, "meta": column.settings, "config": {"meta": {}}}
        for column in terms.columns
    ]
    contract = checked_contract(terms.feed, file, terms.settings, columns)
    settings = {column.name: column.settings.model_dump(mode="json") for column in contract.columns}
    return contract.settings.model_dump(mode="json") | {"columns": settings}


def _texts(description: str, settings: Record) -> Record:
    return {"description": as_text(description), "config": settings and {"meta": _mapped(settings, as_text)}}


def _tests(terms: Terms, column: str | None) -> list[str | Record]:
    tests: list[str | Record] = []
    for rule in (rule for rule in terms.rules if rule.column == column):
        is_usual = rule.severity == STATISTICAL.get(rule.test, "error")
        config = _filled({"severity": not is_usual and rule.severity, "where": rule.where})
        body = _filled({"name": rule.name, "arguments": rule.arguments, "config": config})
        tests.append({rule.test: body} if body else rule.test)
    return tests


def _filled(record: Record) -> Record:
    return {key: value for key, value in record.items() if value}


def _mapped(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
