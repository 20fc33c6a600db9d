"""Settle how values are written from the evidence, or ask."""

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

    questions += _about_sides(settings, columns) + _about_codes(columns)
    settings.pop("missing", None)  # The columns that a code holds for have it.
    settings.pop("missing_days", None)
    for column in columns:
        if column.type_if_comma and (settings | column.settings).get("decimal") == ",":
            column.data_type = column.type_if_comma

    patterns, order = [], settings.get("date_order")
    taken = [name for column in columns for name in (column.name, column.landed_as)]
    for family in [] if settings.get("files") else families(names, taken):
        if len(family.patterns) > 1 and order not in ("dmy", "mdy"):
            questions.append(f"{family.names[0]}: its date has two readings. Add --date-order dmy or --date-order mdy")
        patterns.append(family.patterns[-1 if order == "mdy" else 0])
    settings["files"] = settings.get("files") or (patterns if len(patterns) > 1 else patterns[0])
    if questions:
        ask(*questions)


def _about_sides(settings: dict[str, Any], columns: list[Column]) -> list[str]:
    """No file shows which side is negative: a bank and its customer see the same payment from opposite sides."""
    marked = [column for column in columns if "negative" in column.choices and column.is_number]
    if not marked or "negative" in settings:
        return []
    sides = sorted({side for column in marked for side in column.choices["negative"]})
    names, answers = ", ".join(column.name for column in marked), " or ".join(f"--negative {side}" for side in sides)
    return [f"{names}: numbers marked {' or '.join(sides)}. Say which side is negative: add {answers}"]


def _about_codes(columns: list[Column]) -> list[str]:
    return [
        f"{', '.join(column.name for column in columns if code in column.likely_codes)}: {code} stands "
        f"far from the other values, like a code for no value. Add --missing {code} if it is one, "
        "or --missing none if every value is real"
        for code in sorted({code for column in columns for code in column.likely_codes})
    ]


def ask(*lines: str) -> NoReturn:
    raise WeirError("\n  ".join(["Nothing was written, because weir does not guess.", *lines]))
