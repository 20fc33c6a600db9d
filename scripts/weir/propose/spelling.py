"""Settle the decimal mark and the date order from the evidence, or ask."""

from collections.abc import Mapping

QUESTIONS = {
    "decimal": "numbers like 1,234 or 1.234, where the sign could mark decimals or thousands",
    "date_order": "dates like 01/02/24, whose order the values do not show",
}


def proven(choices: Mapping[str, list[str]]) -> str | None:
    """The value for the whole feed: the one on which all the columns that allow only one agree."""
    found = {allowed[0] for allowed in choices.values() if len(allowed) == 1}
    return found.pop() if len(found) == 1 else None


def question(setting: str, choices: Mapping[str, list[str]], settled: str | None) -> str | None:
    """`choices` gives, for each column that depends on the setting, the values that fit it."""
    open_ones = {name: allowed for name, allowed in choices.items() if len(allowed) > 1 and settled not in allowed}
    if not open_ones:
        return None
    option = "--" + setting.replace("_", "-")
    answers = " or ".join(f"{option} {value}" for value in next(iter(open_ones.values())))
    return f"{', '.join(open_ones)}: {QUESTIONS[setting]}. Add {answers}"
