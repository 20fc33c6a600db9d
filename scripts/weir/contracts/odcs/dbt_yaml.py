"""Read and write a contract as weir's own YAML, without running dbt."""

from collections.abc import Iterator
from typing import Any

import yaml

from weir.contracts.loading import checked_contract
from weir.contracts.odcs.defaults import usual_severity
from weir.contracts.propose.naming import keywords
from weir.contracts.schema import Contract, Rule, meta_of
from weir.contracts.strict import Record
from weir.errors import WeirError
from weir.scaffold.writing import BRACE, as_text

NOT_ARGUMENTS = ("test_name", "name", "description", "config", "severity", "where", "tags", "column_name")


def read(document: Record, file: str) -> Iterator[Contract]:
    models = {model["name"]: model for model in document.get("models") or []}
    sources = [source for source in document.get("sources") or [] if source["name"] == "raw"]
    for table in (table for source in sources for table in source["tables"]):
        if not (model := models.get(f"stg_{table['name']}")):
            raise WeirError(f"{file} has the source {table['name']} but not its model stg_{table['name']}. Add it.")
        columns = [column | {"meta": _meta(column), "config": {}} for column in model["columns"]]
        rules = [*_rules(model, None), *(rule for column in columns for rule in _rules(column, column["name"]))]
        yield checked_contract(table["name"], file, _meta(table), columns, rules=rules)


def _meta(node: Record) -> Any:
    return _mapped(meta_of(node), lambda text: text.replace(BRACE, "{"))


def _rules(node: Record, column: str | None) -> Iterator[Rule]:
    for test in node.get("data_tests") or node.get("tests") or []:
        listed: Any = {test: None} if isinstance(test, str) else test
        name, body = (listed["test_name"], listed) if "test_name" in listed else next(iter(listed.items()))
        body = {**(body or {}), **(body or {}).get("config", {})}
        given = body.get("arguments", body)
        arguments = {key: value for key, value in given.items() if key not in NOT_ARGUMENTS}
        severity = body.get("severity", usual_severity(name)).lower()
        yield Rule(name, column or given.get("column_name"), arguments, severity, body.get("where"), body.get("name"))


def write(contract: Contract) -> str:
    """Descriptions and settings stay text. The rules must have been vetted."""
    table = {"name": contract.feed, **_texts(contract.description, contract.settings.written())}
    columns = [
        {"name": column.name, "data_type": column.data_type, "quote": column.name.lower() in keywords()}
        | _texts(column.description, column.settings.written())
        | {"data_tests": _tests(contract, column.name)}
        for column in contract.columns
    ]
    model = {"name": f"stg_{contract.feed}", **_texts(contract.grain, {}), "data_tests": _tests(contract, None)}
    document = {
        "sources": [{"name": "raw", "tables": [_filled(table)]}],
        "models": [_filled(model) | {"columns": [_filled(column) for column in columns]}],
    }
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)


def _texts(description: str, settings: Record) -> Record:
    return {"description": as_text(description), "config": settings and {"meta": _mapped(settings, as_text)}}


def _tests(contract: Contract, column: str | None) -> list[str | Record]:
    tests: list[str | Record] = []
    for rule in (rule for rule in contract.rules if rule.column == column):
        is_usual = rule.severity == usual_severity(rule.test)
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
