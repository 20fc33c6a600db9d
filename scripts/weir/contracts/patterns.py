"""Match a file's name against a contract's `files`, and read from it all that places the file among the others."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

TOKEN = re.compile(r"(\{date:[^}]*\}|\{[a-z]\w*\}|\*|%.)", re.ASCII)
DIRECTIVES = {"%Y": r"\d{4}", "%b": "[a-z]{3}", "%B": "[a-z]+", "%p": "[ap]m"} | {f"%{d}": r"\d\d" for d in "ymdHIMS"}
PLACEHOLDERS = ("date", "part", "version")
"""Any other names a column's value."""

DATE = "\0"
PART = re.compile(r"[ _.-]*(?<![a-z])((part|chunk|page|shard)[ _.-]?\d+([ _.-]?of[ _.-]?\d+)?|\d+[ _.-]?of[ _.-]?\d+)")
COUNT = re.compile(r"(?<=[0-9])[ _.-]?of[ _.-]?([0-9]{1,6})(?![0-9])")
VERSION = re.compile(r"[ _.-]*(?<![a-z])(v|ver|version|rev)[ _.-]?\d+(\.\d+)*| ?\(\d+\)")
HOUR, MINUTE = r"([01]\d|2[0-3])", r"[0-5]\d"
TIMES = (
    rf"t{HOUR}[\d:.-]*\dz?",
    rf"[ _-]{HOUR}([:.h-]{MINUTE}){{1,2}}",
    rf"[ _-]?(?!00){HOUR}(({MINUTE}){{2}}|[0-5][05])",
)
TIME = re.compile(rf"(?<={DATE})({'|'.join(TIMES)})(?!\d)")
"""After the date. A bare 0002 or 1003 is as likely a part or a branch."""


@dataclass(frozen=True)
class Match:
    batch_date: date | None
    sequence: str
    """Sorts the files of one date: by their time, then by the other numbers in their names."""
    edition: str
    """Sorts the full extracts of one date, by their time and version. The parts of one share it."""
    stem: str
    """The rest of the name. Where two of one date differ in it, nothing says whether they are parts or editions."""
    part: str
    """Which part of its extract it is, if the name says so."""
    parts: int
    """How many parts the name says that there are, or 0."""
    part_number: int | None
    """Null unless its part has one small number."""
    values: dict[str, str]
    """By placeholder."""


@cache
def compile_pattern(pattern: str) -> tuple[re.Pattern[str], str | None]:
    """Give the expression for a pattern, and the format of its date. Raises ValueError if it is unsound."""
    parts, names, date_format = [], set(), None
    for token in TOKEN.split(pattern):
        name, _, form = token[1:-1].partition(":")
        if TOKEN.fullmatch(token) and token.startswith("{") and name not in names:
            names.add(name)
            date_format = (form or "%Y-%m-%d") if name == "date" else date_format
            parts.append(f"(?P<{name}>{_date_expression(form or '%Y-%m-%d') if name == 'date' else '[^/]+?'})")
        elif "{" in token or "}" in token:
            raise ValueError(
                "a pattern may hold *, one {date} or {date:%d-%m-%Y}, and each {name} once; write * for other braces"
            )
        else:
            parts.append(".*?" if token == "*" else re.escape(token))
    return re.compile("".join(parts) + r"(\.gz)?", re.IGNORECASE | re.DOTALL), date_format


def _date_expression(date_format: str) -> str:
    tokens = TOKEN.split(date_format)
    if any(token.startswith("%") and token not in DIRECTIVES for token in tokens):
        raise ValueError(f"a date in a file's name is made of {', '.join(DIRECTIVES)}")
    return "".join(DIRECTIVES.get(token) or re.escape(token) for token in tokens)


def archive_of(path: str) -> str | None:
    """The path of the zip archive that this is a member of."""
    found = re.match(r"(.*\.zip)/", path, re.IGNORECASE | re.DOTALL)
    return found[1] if found else None


def match(patterns: list[str], name: str) -> Match | None:
    """Match a path below the feed's folder. The first pattern that fits it, or else its archive, decides."""
    for expression, date_format in map(compile_pattern, patterns):
        if found := expression.fullmatch(name):
            try:
                return _read(found, datetime.strptime(found["date"], date_format) if date_format else None)
            except ValueError:
                continue
    archive = archive_of(name)
    return match(patterns, archive) if archive else None


def _read(found: re.Match[str], moment: datetime | None) -> Match:
    values, dateless, rest = found.groupdict(), found.string, found.string
    for name in sorted(values, key=found.start, reverse=True):
        rest = rest[: found.start(name)] + DATE * (name == "date") + rest[found.end(name) :]
    if moment:
        dateless = dateless[: found.start("date")] + DATE + dateless[found.end("date") :]
        values["date"] = moment.date().isoformat()
    rest, version = rest.lower().removesuffix(".gz"), values.get("version", "").lower()
    part = _part(values.get("part", "").lower()) + "".join(_numbers(found[0]) for found in PART.finditer(rest))
    numbered = " ".join([_part(values.get("part", "").lower()), *(found[0] for found in PART.finditer(rest))])
    number = re.fullmatch(r"\D*([0-9]{1,6})\D*", numbered)
    counted = COUNT.search(dateless.lower())
    rest = PART.sub("", rest)
    # Numbers and single letters order versions, and words do not.
    words = "".join(re.findall(r"[^\W\d_]{2,}", VERSION.sub("", version)))
    marks = [mark[0] for expression in (TIME, VERSION) for mark in expression.finditer(rest)]
    time = f"{moment:%H%M%S}" if moment else ""
    return Match(
        batch_date=moment.date() if moment else None,
        sequence=time + _numbers(dateless),
        edition=time + _numbers(" ".join([*marks, version])) + version,
        stem=re.sub(f"[ _.{DATE}-]", "", VERSION.sub("", TIME.sub("", rest))) + words,
        part=part,
        parts=int(counted[1]) if counted else 0,
        part_number=int(number[1]) if number else None,
        values=values,
    )


def _part(text: str) -> str:
    """Less the time or version that would make a part that is sent again look like another."""
    return VERSION.sub("", TIME.sub("", f"{DATE}_{text}")).strip(f"{DATE} _.-") or text


def _numbers(text: str) -> str:
    """Text that sorts as the numbers do, one after another."""
    return "".join(f" {len(digits):03}{digits}" for digits in re.findall(r"(?<![0-9])0*([0-9]+)", text))
