"""What may be shown of an error that the database raised on personal data.

A value can stand anywhere in a message, quoted or not. So nothing is cut out of one: a new one is made from the few
parts that are known to come from the code.
"""

import re
from functools import cache

from weir.contracts.schema import Graph, Node
from weir.privacy.lineage.models import marks_of

LEFT_OUT = "The rest is left out, as it may quote a personal value. To see it, run the compiled SQL yourself."
ABOUT_CODE = re.compile(
    r"(Binder|Catalog|Parser|Syntax|Dependency|Out of Memory|INTERRUPT) Error|Constraint Error: (NOT NULL|CHECK) "
    r'|Trino\w+\(type=(INSUFFICIENT_RESOURCES|\w+, name=\w+, message="line \d+:\d+: )'
    r"|failed to (execute|fetch): HTTP|(Syntax|Name|Import|ModuleNotFound|Attribute)Error"
    r"|_duckdb.(Binder|Catalog|Parser)Exception"
)
KIND = re.compile(r"Trino\w+\(type=\w+, name=(\w+)|([A-Za-z]+(?: [A-Za-z]+){0,2} ?Error):")
CAST = re.compile(r"\bto (U?INT\d+|DOUBLE|FLOAT|BOOL|DECIMAL\(\d+,\d+\))|when casting from source column (\w+)")
PLACE = re.compile(r"\n\n(LINE \d+: (?:\.\.\.)?(.+?)(?:\.\.\.)?\n *\^+)\s*$")
PYTHON = "Python model failed:\n"
PYTHON_PLACE = re.compile(r'^  File "[^"\n]+", line (\d+), in model$', re.MULTILINE)
PYTHON_ERROR = re.compile(r"^(?!Traceback)[\w.]+(?=:|$)", re.MULTILINE)
WORDS = re.compile(r"""--[^\n]*|/\*.*?\*/|'[^']*'|"([^"]*)"|(\w+)""", re.DOTALL)
AUDIT = {"quarantine", "warnings", "skipped"}
"""The audit's views of rows as they were delivered."""


def reworded(message: str, sql: str, node: str | None, graph: Graph) -> str | None:
    """None if the message can stand: it is about the code, or the statement reads no table with personal data."""
    if LEFT_OUT in message or ABOUT_CODE.match(message) or not _reads_personal(sql, node, graph):
        return None
    if message.startswith(PYTHON):
        return _of_python(message)
    kind = KIND.match(message)
    said = (kind[1] or kind[2]) if kind else "Error"
    for data_type, column in CAST.findall(message):
        said += f" to {data_type}" if data_type else f" in the column {column}" * (column.lower() in _names(sql))
    place = PLACE.search(message)
    return f"{said}. {LEFT_OUT}" + (f"\n\n{place[1]}" if place and place[2] in sql else "")


def _of_python(message: str) -> str | None:
    """The message is a traceback."""
    kinds = PYTHON_ERROR.findall(message.removeprefix(PYTHON))
    if len(kinds) == 1 and ABOUT_CODE.match(kinds[0]):
        return None
    lines = [f" at line {line} of the compiled model" for line in PYTHON_PLACE.findall(message)[:1]]
    return f"{PYTHON}{kinds[0] if kinds else 'Error'}{''.join(lines)}. {LEFT_OUT.replace('SQL', 'code')}"


def _names(sql: str) -> set[str]:
    """Those outside comments and strings."""
    return {(quoted or bare).lower() for quoted, bare in WORDS.findall(sql)}


def _reads_personal(sql: str, running: str | None, graph: Graph) -> bool:
    """By whole tables: the lineage of columns is known only once a model has been built."""
    nodes = {**graph["nodes"], **graph["sources"]}
    marked = {id for id, node in nodes.items() if any(marks_of(node).values())}
    feeds = {_feed(nodes[id]) for id in marked}

    @cache
    def has_personal(id: str) -> bool:
        """A feed that only refers to another takes none of its values."""
        if id in marked or id not in nodes:
            return id in marked
        if feed := _feed(nodes[id]):
            return feed in feeds
        return any(map(has_personal, nodes[id].get("depends_on", {}).get("nodes", [])))

    names = _names(sql)
    named = [id for id, node in nodes.items() if (node.get("alias") or node.get("identifier") or "?").lower() in names]
    reads_audit = bool(marked and "audit" in names and names & AUDIT)
    return reads_audit or any(map(has_personal, [*named, running or ""]))


def _feed(node: Node) -> str | None:
    is_raw = node["resource_type"] == "source" and node["source_name"] == "raw"
    return str(node["name"]) if is_raw else node["config"].get("meta", {}).get("weir_feed")
