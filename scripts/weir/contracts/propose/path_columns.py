"""Propose columns for what only a file's path says: its date, its store, or a folder such as `region=north`."""

import shlex
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.patterns import PLACEHOLDERS, compile_pattern, match
from weir.contracts.propose import naming, rules
from weir.contracts.propose.columns import Column
from weir.contracts.propose.file_patterns import UNNAMED
from weir.contracts.propose.sources import Source
from weir.contracts.propose.spelling import ask
from weir.text.names import fold, identifier

DATE_COLUMN = "file_date"


def patterns_of(settings: dict[str, Any]) -> list[str]:
    return [settings["files"]] if isinstance(settings["files"], str) else list(settings["files"])


def placed(sources: list[Source], settings: dict[str, Any]) -> list[Source]:
    found = [match(patterns_of(settings), source.name) for source in sources]
    return [replace(source, values=one.values if one else {}) for source, one in zip(sources, found, strict=True)]


def check_parts(settings: dict[str, Any]) -> None:
    """For a pattern that was proposed: north and south may be parts of one extract, but morning and evening are two."""
    pattern, mark = patterns_of(settings)[0], f"{{{UNNAMED}}}"
    if settings.get("extract") == "full" and mark in pattern and UNNAMED not in settings.get("key", []):
        ask(
            "Files of one date differ in a word, so they may be parts of one extract, or each the whole table.",
            f"If they are parts, add: --files {shlex.quote(pattern)}",
            "If the later replaces the earlier, have a time or a number put in their names, such as _0900 or _v2.",
        )


def add_columns(connection: Connection, sources: list[Source], settings: dict[str, Any], columns: list[Column]) -> None:
    """Add to `columns`, and to the table `landed`."""
    shared = set.intersection(*(set(compile_pattern(pattern)[0].groupindex) for pattern in patterns_of(settings)))
    names = {name: name for name in sorted(shared - set(PLACEHOLDERS))}
    # Where the latest row or file wins, a date of its own would make every row differ from its last version.
    is_ordered = "key" in settings or settings.get("extract") == "full" or settings.get("when_repeated") == "ignore"
    is_dated = any(column.holds_dates or fold(column.name) == fold(DATE_COLUMN) for column in columns)
    if "date" in shared and not is_ordered and not is_dated:
        names[DATE_COLUMN] = "date"
    for name, placeholder in names.items():
        connection.execute(f"alter table landed add column {identifier(name)} varchar")
        values = [source.values.get(placeholder) for source in sources]
        connection.execute(f"update landed set {identifier(name)} = (?::varchar[])[_delivery_id + 1]", [values])
        columns.append(
            Column(
                data_type="date" if placeholder == "date" else "varchar",
                remark="From the file's path." + " If you set a key, put it in or remove it." * (placeholder == "date"),
                name=name,
                landed_as=name,
                empty_rows=0,
                is_keyword=name in naming.keywords(),
                looks_personal=rules.is_personal_name(name),
                has_commas=False,
                settings={"from_path": placeholder},
            )
        )
