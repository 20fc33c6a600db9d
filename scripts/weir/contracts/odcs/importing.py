"""An ODCS document as contracts. What is understood is taken out of it, so what remains was not carried."""

import re
from collections.abc import Iterator
from typing import Any

from weir.contracts.loading import checked_contract
from weir.contracts.odcs import quality, vocabulary
from weir.contracts.propose.naming import snake_case
from weir.contracts.schema import Contract, Node, Rule, kind_of
from weir.contracts.strict import Record
from weir.text.names import fold

UNSIZED_NUMBER = "decimal(38, 9)"


class Reading:
    def __init__(self, document: Record, file: str) -> None:
        self.lost: list[str] = []
        shared = _ownership(document)
        if major := re.match(r"v?([1-9]\d*)", document.pop("version", None) or ""):
            shared |= {"version": int(major[1])} if major[1] != "1" else {}
        self.feeds = [self._feed(table, shared, file) for table in document.pop("schema", None) or []]
        for label in ("apiVersion", "kind", "id", "name", "status"):
            document.pop(label, None)
        self._note_rest("the contract", document)

    def _feed(self, table: Record, shared: Record, file: str) -> Contract:
        feed, settings = plain_name(table.pop("name")), _own_settings(table) | shared
        description, grain = (table.pop(key, None) or "" for key in ("description", "dataGranularityDescription"))
        if "files" not in settings:
            settings["files"] = "*"
            self.lost.append(f"{feed}: no file pattern is given, so it takes any file. Set files.")
        leaves = list(self._leaves(feed, table.pop("properties", None) or [], ""))
        keyed = {name: leaf.pop("primaryKeyPosition", 0) or 0 for name, leaf in leaves if leaf.pop("primaryKey", None)}
        if keyed:
            settings["key"] = [plain_name(name) for name in sorted(keyed, key=keyed.__getitem__)]
        rules: list[Rule] = []
        columns = [self._column(feed, name, leaf, rules) for name, leaf in leaves]
        rules += quality.take_rules(table, None)
        table.pop("logicalType", None), table.pop("physicalType", None)
        self._note_rest(feed, table)
        return checked_contract(feed, file, settings, columns, rules=rules, description=description, grain=grain)

    def _leaves(self, feed: str, columns: list[Record], prefix: str) -> Iterator[tuple[str, Record]]:
        """An object's fields are columns with dotted names, as the readers give them."""
        for column in columns:
            name = prefix + column.pop("name")
            if fields := column.pop("properties", None):
                is_personal = _take_personal(column)
                for leaf, described in self._leaves(feed, fields, f"{name}."):
                    yield leaf, described | ({"classification": vocabulary.PERSONAL} if is_personal else {})
                column.pop("logicalType", None), column.pop("physicalType", None)
                self._note_rest(f"{feed}.{name}", column)
            else:
                yield name, column

    def _column(self, feed: str, header: str, column: Record, rules: list[Rule]) -> Node:
        """Adds the column's rules to `rules`."""
        name, settings = plain_name(header), _own_settings(column)
        place = f"{feed}.{name}"
        headers = dict.fromkeys([header, column.pop("physicalName", None) or header])
        if aliases := [other for other in headers if fold(other) != fold(name)]:
            settings["aliases"] = [*settings.get("aliases", []), *aliases]
        if _take_personal(column):
            settings["personal"] = True
        logical, physical = column.pop("logicalType", None), column.pop("physicalType", None) or ""
        if not (data_type := vocabulary.data_type(logical, physical)):
            data_type = UNSIZED_NUMBER if logical == "number" else "varchar"
            self.lost.append(f"{place}: its type ({physical or logical or 'none given'}) became {data_type}.")
        options = column.get("logicalTypeOptions") or {}
        size = re.fullmatch(r"n?(?:var)?char\w* *\( *(\d+) *\)", physical, re.IGNORECASE)
        if size and kind_of(data_type) == "string":
            options.setdefault("maxLength", int(size[1]))
        if zone := options.pop("defaultTimezone", None):
            settings["time_zone"] = zone
        rules += [*_field_rules(name, column, options), *_references(name, column), *quality.take_rules(column, name)]
        description = column.pop("description", None)
        self._note_rest(place, column)
        return {"name": name, "data_type": data_type, "description": description, "meta": settings}

    def _note_rest(self, place: str, rest: Record) -> None:
        names = []
        for key, value in rest.items():
            if key in ("quality", "relationships", "customProperties"):
                names += [f"{key} ({_label(item)})" for item in value or []]
            elif key == "logicalTypeOptions":
                names += [f"{key}.{option}" for option in value or {}]
            elif value not in (None, False, -1, "", [], {}):
                names.append(key)
        if names:
            self.lost.append(f"{place}: {', '.join(names)}.")


def plain_name(name: str) -> str:
    return name if re.fullmatch(r"[a-z][a-z0-9_]*", name) else snake_case(name)


def _label(item: Record) -> str:
    keys = ("name", "property", "to", "metric", "rule", "description", "type")
    return str(next((item[key] for key in keys if item.get(key)), "unnamed"))


def _own_settings(element: Record) -> Record:
    properties = element.get("customProperties") or []
    element["customProperties"] = [item for item in properties if item.get("property") != vocabulary.PROPERTY]
    return {
        k: v for item in properties if item.get("property") == vocabulary.PROPERTY for k, v in item["value"].items()
    }


def _ownership(document: Record) -> Record:
    team = document.pop("team", None) or {}
    team = {"members": team} if isinstance(team, list) else team
    members = team.pop("members", None) or []
    contacts = [member.pop("username", None) for member in members if not member.get("dateOut")]
    found = {"owner": team.pop("name", None), "contacts": list(filter(None, contacts))}
    document["team (but for its names)"] = team or any(members)
    return {key: value for key, value in found.items() if value}


def _take_personal(column: Record) -> bool:
    if vocabulary.is_personal(column.get("classification") or ""):
        return bool(column.pop("classification"))
    return any(vocabulary.is_personal(tag) for tag in column.get("tags") or [])


def _field_rules(name: str, column: Record, options: Record) -> Iterator[Rule]:
    if column.pop("required", False):
        yield Rule("not_null", name)
    if column.pop("unique", False):
        yield Rule("unique", name)
    if choices := column.pop("enum", None):
        yield Rule(
            "accepted_values", name, {"values": vocabulary.with_quotes_doubled([each["value"] for each in choices])}
        )
    # Until version 3.1, an exclusive bound was a flag beside the minimum or maximum.
    for bound in ("Minimum", "Maximum"):
        if isinstance(options.get(f"exclusive{bound}"), bool) and options.pop(f"exclusive{bound}"):
            options[f"exclusive{bound}"] = options.pop(bound.lower())
    for test, names in vocabulary.OPTIONS.items():
        arguments: dict[str, Any] = {ours: options.pop(theirs) for ours, theirs in names.items() if theirs in options}
        if "pattern" in arguments:
            arguments["pattern"] = vocabulary.whole(arguments["pattern"])
        if arguments:
            yield Rule(test, name, arguments)


def _references(name: str, column: Record) -> Iterator[Rule]:
    for link in list(column.get("relationships") or []):
        if target := re.fullmatch(r"([\w-]+)\.([\w-]+)", str(link.get("to"))):
            column["relationships"].remove(link)
            own = _own_settings(link)
            arguments = {"to": f"ref('stg_{plain_name(target[1])}')", "field": plain_name(target[2])}
            yield Rule("relationships", name, arguments, own.get("severity", "error"), name=own.get("name"))
