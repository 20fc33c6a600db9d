"""The standard's words for weir's types and rules, both ways."""

import re
from typing import Any

from weir.contracts.schema import KINDS, kind_of

REFERENCE = re.compile(r"""ref\(\s*['"](\w+)['"]\s*\)""")
PROPERTY = "weir"
"""The custom property that holds the settings for which the standard has no field."""
PERSONAL = "pii"
_PERSONAL_WORD = re.compile(r"e?phi$|(?!non|un|in|im).*(pii|personal|sensitive|confidential|restricted)")
_DENIALS, _DENYING = ("non", "not", "no", "un"), ("false", "no", "none", "free")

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
    is_text = kind_of(physical) == "string" or re.fullmatch(PHYSICAL["varchar"], physical)
    if is_text and logical != "string" and logical in KINDS:
        physical = ""  # How the sender stores a value does not change what it is.
    if kind_of(physical):
        return physical
    known = (name for name, names in PHYSICAL.items() if re.fullmatch(names, physical))
    return next(known, DEFAULTS.get(logical or "", logical if kind_of(logical or "") else None))


def is_personal(label: str) -> bool:
    """Whether a classification or a tag has a word such as `sensitive`, and does not deny it."""
    words = [
        "",
        *re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", label).lower()),
        "",
    ]
    return any(
        _PERSONAL_WORD.match(word) and before not in _DENIALS and after not in _DENYING
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )


def with_quotes_doubled(values: Any) -> Any:
    """Allowed values as dbt's test takes them."""
    if not isinstance(values, list):
        return values
    return [value.replace("'", "''") if isinstance(value, str) else value for value in values]


def as_meant(value: Any) -> Any:
    """The value that one of dbt's allowed values stands for."""
    return value.replace("''", "'") if isinstance(value, str) else value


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
