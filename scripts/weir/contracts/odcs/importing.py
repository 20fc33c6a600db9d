"""An ODCS document as feeds' terms. What is understood is taken out of it, so what remains was not carried."""

import re
from collections.abc import Iterator
from typing import Any

from weir.contracts.odcs import quality, vocabulary
from weir.contracts.odcs.terms import Field, Record, Rule, Terms
from weir.contracts.propose.naming import snake_case
from weir.text.names import fold

UNSIZED_NUMBER = "decimal(38, 9)"


class Reading:
    def __init__(self, document: Record) -> None:
        self.lost: list[str] = []
        shared = _ownership(document)
        if major := re.match(r"v?([1-9]\d*)", document.pop("version", None) or ""):
            shared |= {"version": int(major[1])} if major[1] != "1" else {}
        self.feeds = [self._feed(table, shared) for table in document.pop("schema", None) or []]
        for label in ("apiVersion", "kind", "id", "name", "status"):
            document.pop(label, None)
        self._note_rest("the contract", document)

    def _feed(self, table: Record, shared: Record) -> Terms:
        terms = Terms(plain_name(table.pop("name")), _own_settings(table) | shared)
        terms.description = table.pop("description", None) or ""
        terms.grain = table.pop("dataGranularityDescription", None) or ""
        if "files" not in terms.settings:
            terms.settings["files"] = "*"
            self.lost.append(f"{terms.feed}: no file pattern is given, so it takes any file. Set files.")
        columns = list(self._leaves(terms.feed, table.pop("properties", None) or [], ""))
        keyed = [
            (column.pop("primaryKeyPosition", 0) or 0, name) for name, column in columns if column.get("primaryKey")
        ]
        if keyed:
            terms.settings["key"] = [plain_name(name) for _, name in sorted(keyed, key=lambda pair: pair[0])]
        for name, column in columns:
            self._column(terms, name, column)
        terms.rules += quality.take_rules(table, None)
        table.pop("logicalType", None), table.pop("physicalType", None)
        self._note_rest(terms.feed, table)
        return terms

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

    def _column(self, terms: Terms, header: str, column: Record) -> None:
        name, settings = plain_name(header), _own_settings(column)
        place = f"{terms.feed}.{name}"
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
        if size := re.fullmatch(r"n?(?:var)?char\w* *\( *(\d+) *\)", physical, re.IGNORECASE):
            options.setdefault("maxLength", int(size[1]))
        if zone := options.pop("defaultTimezone", None):
            settings["time_zone"] = zone
        terms.columns.append(Field(name, data_type, column.pop("description", None) or "", settings))
        terms.rules += [*_field_rules(name, column, options), *_references(name, column)]
        terms.rules += quality.take_rules(column, name)
        column.pop("primaryKey", None)
        self._note_rest(place, column)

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
    if vocabulary.IS_PERSONAL.search(column.get("classification") or ""):
        return bool(column.pop("classification"))
    return any(vocabulary.IS_PERSONAL.match(tag) for tag in column.get("tags") or [])


def _field_rules(name: str, column: Record, options: Record) -> Iterator[Rule]:
    if column.pop("required", False):
        yield Rule("not_null", name)
    if column.pop("unique", False):
        yield Rule("unique", name)
    if choices := column.pop("enum", None):
        yield Rule("accepted_values", name, {"values": [choice["value"] for choice in choices]})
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
