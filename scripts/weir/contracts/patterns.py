"""Match a file's name against a contract's `files`, and read its batch date."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

TOKEN = re.compile(r"(\{date(?::[^}]*)?\}|\*|%.)")
DIRECTIVES = {"%Y": r"\d{4}", "%y": r"\d\d", "%m": r"\d\d", "%d": r"\d\d", "%b": "[a-z]{3}", "%B": "[a-z]+"}


@dataclass(frozen=True)
class Match:
    batch_date: date | None


@cache
def compile_pattern(pattern: str) -> tuple[re.Pattern[str], str | None]:
    """Give the expression for a pattern, and the format of its date. Raises ValueError if it is unsound."""
    parts, date_format = [], None
    for token in TOKEN.split(pattern):
        if TOKEN.fullmatch(token) and token.startswith("{") and date_format is None:
            date_format = token[1:-1].partition(":")[2] or "%Y-%m-%d"
            parts.append(f"(?P<date>{_date_expression(date_format)})")
        elif "{" in token or "}" in token:
            raise ValueError("a pattern may hold * and one {date} or {date:%d-%m-%Y}; write * for other braces")
        else:
            parts.append(".*?" if token == "*" else re.escape(token))
    return re.compile("".join(parts) + r"(\.gz)?", re.IGNORECASE | re.DOTALL), date_format


def _date_expression(date_format: str) -> str:
    tokens = TOKEN.split(date_format)
    if any(token.startswith("%") and token not in DIRECTIVES for token in tokens):
        raise ValueError(f"a date in a file's name is made of {', '.join(DIRECTIVES)}")
    return "".join(DIRECTIVES.get(token) or re.escape(token) for token in tokens)


def match(patterns: list[str], name: str) -> Match | None:
    """Match a path below the feed's folder. The first pattern that fits it decides."""
    for expression, date_format in map(compile_pattern, patterns):
        if found := expression.fullmatch(name):
            try:
                return Match(datetime.strptime(found["date"], date_format).date() if date_format else None)
            except ValueError:
                continue
    return None
