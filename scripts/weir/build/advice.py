"""Advice that can be pasted. Whatever is to be copied stands on indented lines of its own."""

import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from weir.contracts import Contract
from weir.scaffold.writing import as_yaml

INDENT = "  "


def to_paste(words: str, text: str) -> str:
    return f"{words}:\n{textwrap.indent(text, INDENT)}"


def decision(verb: str, *arguments: str) -> str:
    return f'weir {verb} {shlex.join(arguments)} --reason "..."'


def on_target(advice: str, target: str | None) -> str:
    """Its commands must act on the warehouse that was built, if that was not the default."""
    command = rf"(?m)^{INDENT}(weir|dbt) \w+"
    return re.sub(command, lambda found: f"{found[0]} --target {shlex.quote(target)}", advice) if target else advice


def for_header(contract: Contract, staging: Mapping[str, Any], headers: Sequence[str], reason: str) -> Iterator[str]:
    """The YAML that would let in a file whose `reason` has the findings of the macro `header_findings`."""

    def config(name: str, **settings: object) -> str:
        """With all that the column has now, so that pasting it cannot drop a personal mark."""
        column = next(column for key, column in staging["columns"].items() if key.lower() == name.lower())
        now = column.get("config", {})
        meta = column["meta"] | now.get("meta", {}) | settings
        return "config: " + as_yaml({key: value for key, value in (now | {"meta": meta}).items() if value})

    unknown = [header for header in headers if f'column "{header}" is not in the contract' in reason]
    for column in (column for column in contract.columns if f"column {column.name} is missing (" in reason):
        place = f"set the config of the column {column.name} in {contract.file} to"
        likely = [name for name in unknown if f'"{name}" is not in the contract (likely {column.name} ' in reason]
        if likely:
            [header] = get_close_matches(column.name, likely, n=1, cutoff=0)
            unknown.remove(header)
            aliases = [*column.settings.aliases, header]
            yield to_paste(f'If "{header}" is its new name, {place}', config(column.name, aliases=aliases))
        else:
            yield to_paste(f"If files may lack it, {place}", config(column.name, optional=True))
    if unknown:
        ignored = as_yaml([*contract.settings.ignored_columns, *unknown])
        place = f"the config.meta of the source table {contract.feed} in {contract.file}"
        yield to_paste(f"To leave out what is new, set in {place}", f"ignored_columns: {ignored}")
