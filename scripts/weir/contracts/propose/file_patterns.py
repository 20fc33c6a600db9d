"""Propose a contract's `files` from the names of the files at hand."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import PurePosixPath

from weir.contracts.patterns import match

YEAR, MONTH, DAY = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
SHAPES = {
    # A date in a name, and the formats that it could have. `~` is its separator.
    rf"{YEAR}([-_./ ]?){MONTH}\1{DAY}(?=\d{{4}}|\D|$)": ["%Y~%m~%d"],
    rf"{DAY}([-_. ]?){DAY}\1{YEAR}(?!\d)": ["%d~%m~%Y", "%m~%d~%Y"],
    rf"{DAY}([-_. ]?)[a-z]{{3}}\1{YEAR}(?!\d)": ["%d~%b~%Y"],
    rf"{YEAR}([-_/]){MONTH}(?![-_./ ]?\d)": ["%Y~%m"],
}


@dataclass(frozen=True)
class Family:
    """Names that one pattern covers."""

    names: list[str]
    patterns: list[str]
    """One, or else the day-first and the month-first one."""


def families(names: Iterable[str]) -> list[Family]:
    """The dated come first, since the first pattern that fits a name decides."""
    groups: dict[tuple[tuple[str, ...], str], dict[str, tuple[str, str]]] = defaultdict(dict)
    for name in names:
        plain = re.sub(r"(?i)\.gz$", "", name)
        extension = PurePosixPath(plain).suffix
        extension = extension if re.fullmatch(r"\.[A-Za-z]\w*", extension) else ""
        formats, before, after = _split(plain.removesuffix(extension))
        groups[formats, extension.lower()][name] = before, after

    dated = []
    undated: dict[str, list[str]] = defaultdict(list)
    for (formats, extension), parts in groups.items():
        before = _shared([before for before, _ in parts.values()])
        after = _shared([after[::-1] for _, after in parts.values()])[::-1] + extension
        patterns = [f"{before}{{date:{form}}}{after}".replace(":%Y-%m-%d}", "}") for form in formats]
        if fitting := [pattern for pattern in patterns if all(match([pattern], name) for name in parts)]:
            dated.append(Family(list(parts), fitting))
        else:
            undated[f"*{extension}"] += parts
    # A month alone would also fit a name with a whole date, so it is tried last.
    dated.sort(key=lambda family: "%m}" in family.patterns[0])
    return dated + [Family(members, [pattern]) for pattern, members in undated.items()]


def _split(stem: str) -> tuple[tuple[str, ...], str, str]:
    for shape, formats in SHAPES.items():
        if found := re.search(rf"(?<!\d){shape}", stem, re.IGNORECASE):
            return tuple(form.replace("~", found[1]) for form in formats), stem[: found.start()], stem[found.end() :]
    return (), "", ""


def _shared(texts: list[str]) -> str:
    """A pattern for all the texts. Numbers, such as a time of day, are expected to change."""
    masked = [re.sub(r"[\d{}%*\ud800-\udfff]+([-_:.]\d+)*", "*", text) for text in texts]
    if len(set(map(str.lower, masked))) == 1:
        return masked[0]
    return re.sub(r"[^\W_]*\**$", "", commonprefix(masked)) + "*"  # noqa: RUF071
