"""Read the contracts from dbt's `graph` (or manifest.json), and stop at a mistake with its file and fix."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from weir.contracts.schema import Column, ColumnSettings, Contract, Control, Feed, OlderVersion, Schedule
from weir.errors import WeirError
from weir.text.names import fold

Node = Mapping[str, Any]
Graph = Mapping[str, Mapping[str, Node]]
Model = TypeVar("Model", bound=BaseModel)

ROLES = {"screened": "screen", "deliveries": "judge", "staging": "stage"}
"""Each of a feed's three models, and the macro that is its one line."""

NESTED: dict[str, type[BaseModel]] = {"schedule": Schedule, "control": Control, "older_versions": OlderVersion}

TEXT_FORMATS = ("csv", "json", "jsonl", "xml")

TYPES = re.compile(
    r"varchar|text|string|(tiny|small|big)?int|integer|double|boolean|date|timestamp|time"
    r"|(decimal|numeric)\( *\d+ *, *\d+ *\)",
    re.IGNORECASE,
)


def load_contracts(graph: Mapping[str, Mapping[str, Node]]) -> list[Contract]:
    models: dict[str, dict[str, Node]] = {}
    for node in graph["nodes"].values():
        meta = node["config"].get("meta") or {}
        if node["resource_type"] == "model" and "weir_feed" in meta:
            models.setdefault(meta["weir_feed"], {})[meta["weir_role"]] = node
    sources = {node["name"]: node for node in graph["sources"].values() if node["source_name"] == "raw"}
    feeds = set(models) | {name for name, source in sources.items() if "files" in source["config"]["meta"]}
    return [_load(sources[feed], models.get(feed, {}), graph) for feed in sorted(feeds)]


def find_contract(contracts: list[Contract], feed: str) -> Contract:
    by_feed = {contract.feed: contract for contract in contracts}
    if feed not in by_feed:
        advice = _choices(feed, by_feed) if by_feed else "Add one: weir add FEED PATH"
        raise WeirError(f"This project has no feed '{feed}'. {advice}")
    return by_feed[feed]


def tests_of(contract: Contract, graph: Graph) -> list[Node]:
    """The generic tests on the feed's staging model."""
    nodes = graph["nodes"]
    staging = next(name for name, node in nodes.items() if node["relation_name"] == contract.relations["staging"])
    return [node for _, node in sorted(nodes.items()) if node.get("attached_node") == staging]


def _load(source: Node, models: dict[str, Node], graph: Mapping[str, Mapping[str, Node]]) -> Contract:
    feed, file = source["name"], source["original_file_path"]
    try:
        for role, macro in ROLES.items():
            if role not in models:
                raise WeirError(f"it has no {role} model. Add one that holds {{{{ weir.{macro}('{feed}') }}}}.")
        if "monitor" not in models or "profile" not in models:
            _refuse_statistical_tests(feed, models["staging"], graph)
        contract = Contract(
            feed=feed,
            file=file,
            settings=_validate(Feed, source["config"]["meta"], "the source's meta"),
            columns=[_column(column) for column in models["staging"]["columns"].values()],
            relations={"raw": source["relation_name"]} | {role: models[role]["relation_name"] for role in ROLES},
        )
        if mistake := next(_mistakes(contract), None) or next(_unnamed_references(models, graph), None):
            raise WeirError(mistake)
    except WeirError as error:
        raise WeirError(f"Contract '{feed}' in {file}: {error}") from None
    return contract


def checked_contract(feed: str, file: str, meta: Node, columns: list[Node]) -> Contract:
    """The same checks for a contract that is in no project, and so has no relations."""
    try:
        settings, described = _validate(Feed, meta, "its settings"), [_column(column) for column in columns]
        contract = Contract(feed=feed, file=file, settings=settings, columns=described, relations={})
        if mistake := next(_mistakes(contract), None):
            raise WeirError(mistake)
    except WeirError as error:
        raise WeirError(f"Contract '{feed}' in {file}: {error}") from None
    return contract


def _refuse_statistical_tests(feed: str, staging: Node, graph: Mapping[str, Mapping[str, Node]]) -> None:
    """dbt would only warn, and switch off, a test whose model is missing."""
    for test in graph["nodes"].values():
        if test.get("attached_node") == staging["unique_id"] and "weir_monitor" in test["config"]["meta"]:
            raise WeirError(
                f"weir.{test['test_metadata']['name']} needs two more models. Add profile_{feed}.sql, which holds "
                f"{{{{ weir.profile('{feed}') }}}}, and monitor_{feed}.sql, "
                f"which holds {{{{ weir.monitor('{feed}') }}}}."
            )


def _column(column: Node) -> Column:
    name, data_type = column["name"], column["data_type"] or ""
    if not re.fullmatch(r"[^\W\d_]\w*", name):
        raise WeirError(f"column '{name}' needs a plain name. Use snake_case, and put this one in aliases.")
    if not TYPES.fullmatch(data_type):
        raise WeirError(
            f"column '{name}' has data_type '{data_type}'. "
            "Use varchar, integer, bigint, decimal(p, s), double, boolean, date, timestamp or time."
        )
    meta = {**column["meta"], **column["config"]["meta"]}
    return Column(name=name, data_type=data_type, settings=_validate(ColumnSettings, meta, f"column '{name}'"))


def _validate(model: type[Model], settings: Node, place: str) -> Model:
    try:
        return model.model_validate(settings)
    except ValidationError as errors:
        # A misspelt key is also a missing one; the misspelling is what to report.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
    if error["type"] == "extra_forbidden":
        holder = NESTED.get(key.partition(".")[0], model) if "." in key else model
        raise WeirError(f"unknown key '{key}' in {place}. {_choices(str(error['loc'][-1]), holder.model_fields)}")
    if error["type"] == "missing":
        raise WeirError(f"{place} lacks '{key}'. Add it.")
    problem = error["msg"].removeprefix("Value error, ")
    raise WeirError(f"'{key}' in {place} is {error['input']!r}: {problem}.")


def _choices(name: str, known: Iterable[str]) -> str:
    guess = "".join(f"Did you mean '{close}'? " for close in get_close_matches(name, list(known), n=1))
    return f"{guess}Use one of: {', '.join(known)}."


def _mistakes(contract: Contract) -> Iterator[str]:
    settings, types = (
        contract.settings,
        {column.name: column.data_type.lower() for column in contract.columns},
    )
    if not types:
        yield "its staging model lists no columns. List each with its data_type."
    mentions = [("key", name) for name in settings.key]
    mentions += [("unit_column", column.settings.unit_column or "") for column in contract.columns]
    mentions += [("latest_by", settings.latest_by or ""), ("event_time", settings.event_time or "")]
    mentions += [("total_of", settings.control.total_of or "")] if settings.control else []
    for setting, name in mentions:
        if name and name not in types:
            yield f"{setting} names the column '{name}', which does not exist. {_choices(name, types)}"
    if settings.event_time and types[settings.event_time] not in ("date", "timestamp"):
        yield f"event_time '{settings.event_time}' must be a date or a timestamp. Change its data_type."
    if settings.latest_by and not settings.key:
        yield "latest_by chooses among rows with the same key. Add a key."
    if settings.control and {"first_key", "last_key"} & set(settings.control.fields) and not settings.key:
        yield "the control fields first_key and last_key need a key. Add one."
    formats = [settings.date_format, *(column.settings.date_format for column in contract.columns)]
    if settings.format not in TEXT_FORMATS and any((each or "").startswith("%Y-%d-%m") for each in formats):
        yield f"date_format %Y-%d-%m would misread a date stored as a date. Set format to {' or '.join(TEXT_FORMATS)}."
    older_versions = [older.version for older in settings.older_versions]
    owners = {fold(name): "ignored_columns" for name in settings.ignored_columns}
    for column in contract.columns:
        version = column.settings.added_in
        if version and (version > settings.version or version - 1 not in older_versions):
            yield (
                f"column '{column.name}' was added in version {version}. Set version to {version} or more, "
                f"and say how long files may lack it: older_versions: [{{version: {version - 1}, until: YYYY-MM-DD}}]."
            )
        for name in (column.name, *column.settings.aliases):
            if (owner := owners.setdefault(fold(name), column.name)) != column.name:
                yield f"'{name}' names both {owner} and {column.name}, case and spacing aside. Rename one."


def _unnamed_references(models: dict[str, Node], graph: Mapping[str, Mapping[str, Node]]) -> Iterator[str]:
    staging, screened = models["staging"], models["screened"]
    for test in graph["nodes"].values():
        if test.get("attached_node") == staging["unique_id"] and test["test_metadata"]["name"] == "relationships":
            unnamed = set(test["depends_on"]["nodes"]) - {
                staging["unique_id"],
                *screened["depends_on"]["nodes"],
            }
            if unnamed:
                yield (
                    f"the relationships test on '{test['column_name']}' reads a model that screening does not "
                    f"wait for. Add this line to {screened['original_file_path']}:\n"
                    f"-- depends_on: {{{{ {test['test_metadata']['kwargs']['to']} }}}}"
                )
