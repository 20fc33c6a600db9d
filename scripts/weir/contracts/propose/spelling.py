"""Settle the decimal mark and the date order from the evidence, or ask."""

from typing import Any, NoReturn

from weir.contracts.propose.columns import Column
from weir.contracts.propose.file_patterns import families
from weir.errors import WeirError

QUESTIONS = {
    "decimal": "numbers like 1,234 or 1.234, where the sign could mark decimals or thousands",
    "date_order": "dates like 01/02/24, whose order the values do not show",
}


def choices(columns: list[Column], setting: str) -> dict[str, list[str]]:
    """The values that fit each column that depends on a setting. One that stays text raises no question."""
    return {
        column.name: column.choices[setting]
        for column in columns
        if setting in column.choices and (column.data_type != "varchar" or len(column.choices[setting]) == 1)
    }


def settle(settings: dict[str, Any], columns: list[Column], names: list[str]) -> None:
    """Set the spelling of the feed and of the columns that differ from it, and then the file patterns."""
    questions = []
    for setting, doubt in QUESTIONS.items():
        fitting = choices(columns, setting)
        proven = {values[0] for values in fitting.values() if len(values) == 1}
        if len(proven) == 1:
            settings.setdefault(setting, *proven)
        others = {name: values for name, values in fitting.items() if settings.get(setting) not in values}
        for column in columns:
            if column.name in others:
                column.settings[setting] = others[column.name][0]
        if unsettled := [name for name, values in others.items() if len(values) > 1]:
            answers = (f"--{setting.replace('_', '-')} {value}" for value in others[unsettled[0]])
            questions.append(f"{', '.join(unsettled)}: {doubt}. Add {' or '.join(answers)}")

    for column in columns:
        if column.type_if_comma and (settings | column.settings).get("decimal") == ",":
            column.data_type = column.type_if_comma

    patterns, order = [], settings.get("date_order")
    for family in families(names, [name for column in columns for name in (column.name, column.landed_as)]):
        if len(family.patterns) > 1 and order not in ("dmy", "mdy"):
            questions.append(f"{family.names[0]}: its date has two readings. Add --date-order dmy or --date-order mdy")
        patterns.append(family.patterns[-1 if order == "mdy" else 0])
    settings["files"] = patterns if len(patterns) > 1 else patterns[0]
    if questions:
        ask(*questions)


def ask(*lines: str) -> NoReturn:
    raise WeirError("\n  ".join(["Nothing was written, because weir does not guess.", *lines]))
