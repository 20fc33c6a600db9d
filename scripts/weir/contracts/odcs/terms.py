"""All that a contract says, its tests included, apart from the file that says it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from weir.contracts import Contract
from weir.contracts.loading import Graph, Node, tests_of

Record = dict[str, Any]

JINJA = re.compile(r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\(")
"""What dbt runs when it finds it in a test's arguments."""
REFERENCE = re.compile(r"""ref\(\s*['"](\w+)['"]\s*\)""")

STATISTICAL = {
    "weir.class_balance": "warn",
    "weir.drift": "warn",
    "weir.duplicate_people": "warn",
    "weir.duplicate_rise": "warn",
    "weir.late_rise": "warn",
    "weir.max_skew": "warn",
    "weir.missing_segment": "error",
    "weir.scale_shift": "error",
    "weir.spelling_change": "warn",
    "weir.value_anomaly": "warn",
    "weir.volume_anomaly": "warn",
}
"""Each statistical test, and the severity that it has when a contract gives none."""


@dataclass(frozen=True)
class Rule:
    test: str
    column: str | None = None
    arguments: Record = field(default_factory=dict)
    severity: str = "error"
    where: str | None = None
    name: str | None = None

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}: {value}" for name, value in self.arguments.items())
        parts = [self.test, arguments and f"({arguments})", self.where and f"where {self.where}"]
        return " ".join(filter(None, [*parts, "as a warning" if self.severity == "warn" else None]))


@dataclass
class Field:
    name: str
    data_type: str
    description: str = ""
    settings: Record = field(default_factory=dict)


@dataclass
class Terms:
    feed: str
    settings: Record
    description: str = ""
    grain: str = ""
    """The staging model's description."""
    columns: list[Field] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)


def plain(value: Any) -> Any:
    """A copy in which YAML's dates are text."""
    return json.loads(json.dumps(value, default=str))


def from_graph(contract: Contract, graph: Graph) -> Terms:
    nodes = {node["relation_name"]: node for kind in ("sources", "nodes") for node in graph[kind].values()}
    staging = nodes[contract.relations["staging"]]
    columns = [
        Field(
            column.name,
            column.data_type,
            staging["columns"][column.name]["description"],
            column.settings.model_dump(mode="json", exclude_defaults=True),
        )
        for column in contract.columns
    ]
    return Terms(
        feed=contract.feed,
        settings=contract.settings.model_dump(mode="json", exclude_defaults=True),
        description=nodes[contract.relations["raw"]]["description"],
        grain=staging["description"],
        columns=columns,
        rules=[_tested(test) for test in tests_of(contract, graph)],
    )


def _tested(test: Node) -> Rule:
    metadata, config = test["test_metadata"], test["config"]
    is_named_by_dbt = test["name"].startswith("_".join(filter(None, [metadata["namespace"], metadata["name"], "stg_"])))
    return Rule(
        test=".".join(filter(None, [metadata["namespace"], metadata["name"]])),
        column=(test["column_name"] or "").strip('"') or None,
        arguments=plain(
            {key: value for key, value in metadata["kwargs"].items() if key not in ("model", "column_name")}
        ),
        severity=config["severity"].lower(),
        where=config["where"],
        name=None if is_named_by_dbt else test["name"],
    )
