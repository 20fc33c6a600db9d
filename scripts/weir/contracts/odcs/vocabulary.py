"""The standard's words for weir's types and rules, both ways."""

import re

from weir.contracts.schema import kind_of

REFERENCE = re.compile(r"""ref\(\s*['"](\w+)['"]\s*\)""")
PROPERTY = "weir"
"""The custom property that holds the settings for which the standard has no field."""
PERSONAL = "pii"
IS_PERSONAL = re.compile("pii|phi|personal|sensitive|confidential|restricted", re.IGNORECASE)

OPTIONS = {
    "weir.in_range": {"min": "minimum", "max": "maximum", "above": "exclusiveMinimum", "below": "exclusiveMaximum"},
    "weir.has_length": {"min": "minLength", "max": "maxLength"},
    "weir.fits_pattern": {"pattern": "pattern"},
}
"""For each test, the `logicalTypeOptions` that stand for its arguments."""

PHYSICAL = {
    "timestamp": r"timestamp.*|datetime.*",
    "double": r"(double|float|real).*",
    "varchar": r"n?(var)?char.*",
}
DEFAULTS = {"string": "varchar", "integer": "bigint"}


def data_type(logical: str | None, physical: str) -> str | None:
    """weir's type, if the column says enough to choose one."""
    physical = re.sub(r"^number(?=\()", "decimal", physical.strip().lower())
    physical = re.sub(r"^((?:decimal|numeric)\( *\d+) *\)$", r"\1, 0)", physical)
    if kind_of(physical):
        return physical
    known = (name for name, names in PHYSICAL.items() if re.fullmatch(names, physical))
    return next(known, DEFAULTS.get(logical or "", logical if kind_of(logical or "") else None))


def searched(pattern: str) -> str:
    """The standard's patterns are searched for in a value; weir's must fit all of it."""
    return f"^(?:{pattern})$"


def whole(pattern: str) -> str:
    inner = pattern.removeprefix("^(?:").removesuffix(")$")
    if searched(inner) == pattern and _is_balanced(inner):
        return inner
    if re.fullmatch(r"\^[^|]*[^|\\]\$", pattern):
        return pattern[1:-1]
    return f"(?s:.*)(?:{pattern})(?s:.*)"


def _is_balanced(pattern: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|\[(?:\\.|[^\]])*\]|[()]", pattern):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return False
    return depth == 0
