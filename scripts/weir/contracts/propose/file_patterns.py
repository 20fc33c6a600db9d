"""Propose a contract's `files` from the names of the files at hand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import PurePosixPath

from weir.contracts.patterns import PLACEHOLDERS, match
from weir.text.names import fold

YEAR, MONTH, DAY = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
SHAPES = {
    # A date in a name, and the formats that it could have. `~` is its separator.
    rf"{YEAR}([-_./ ]?){MONTH}\1{DAY}(?=\d{{4}}|\D|$)": ["%Y~%m~%d"],
    rf"{DAY}([-_. ]?){DAY}\1{YEAR}(?!\d)": ["%d~%m~%Y", "%m~%d~%Y"],
    rf"{DAY}([-_. ]?)[a-z]{{3}}\1{YEAR}(?!\d)": ["%d~%b~%Y"],
    rf"{YEAR}([-_/]){MONTH}(?![-_./ ]?\d)": ["%Y~%m"],
}
NAMED = (
    # Text that names a column and gives its value.
    r"(?P<before>(?P<name>[a-z][a-z0-9_]*)=).+(?P<after>)",
    r"(?P<before>(.*[ _.-])?(?P<name>store|shop|branch|site|till|region)[ _-]?)\d+(?P<after>\D*)",
)
UNNAMED = "source"
"""The column for a word that tells apart the files of one date."""


@dataclass(frozen=True)
class Family:
    """Names that one pattern covers."""

    names: list[str]
    patterns: list[str]
    """One, or else the day-first and the month-first one."""


def families(names: Iterable[str], columns: Iterable[str] = ()) -> list[Family]:
    """The dated come first, since the first pattern that fits a name decides. `columns` are those in the files."""
    stems = {}
    groups: dict[tuple[tuple[str, ...], str], dict[str, tuple[str, str]]] = defaultdict(dict)
    for name in names:
        plain = re.sub(r"(?i)\.gz$", "", name)
        extension = PurePosixPath(plain).suffix
        extension = extension if re.fullmatch(r"\.[A-Za-z]\w*", extension) else ""
        stems[name] = plain.removesuffix(extension)
        formats, before, after = _split(stems[name])
        groups[formats, extension.lower()][name] = before, after

    dated = []
    undated: dict[str, list[str]] = defaultdict(list)
    for (formats, extension), parts in groups.items():
        befores, afters = zip(*parts.values(), strict=True)
        before, after = _shared(befores), _shared([after[::-1] for after in afters])[::-1]
        ends = [(before, after)]
        # Every pattern of a feed must fill each path column.
        if len(groups) == 1:
            taken = {fold(name) for name in (*columns, *PLACEHOLDERS)}
            dates = {stems[name].removeprefix(start).removesuffix(end) for name, (start, end) in parts.items()}
            is_split = bool(formats) and len(dates) < len(parts)
            if not formats and (folders := _with_columns([n.rpartition("/")[0] for n in parts], taken, is_split)):
                return [Family(list(parts), [f"{folders}/*{extension}"])]
            ends.insert(
                0, (_with_columns(befores, taken, is_split) or before, _with_columns(afters, taken, is_split) or after)
            )
        for before, after in ends:
            patterns = [f"{before}{{date:{form}}}{after}{extension}".replace(":%Y-%m-%d}", "}") for form in formats]
            if fitting := [pattern for pattern in patterns if all(match([pattern], name) for name in parts)]:
                dated.append(Family(list(parts), fitting))
                break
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


def _with_columns(texts: Sequence[str], taken: set[str], is_split: bool) -> str | None:
    """A pattern with placeholders for columns, if the texts have any. `is_split`: some files share a date."""
    paths = [text.split("/") for text in texts]
    if len(set(map(len, paths))) > 1:
        return None
    steps = []
    for step in zip(*paths, strict=True):
        before, name, after = _named(step) or (is_split and _unnamed(step)) or ("", "", "")
        steps.append(f"{before}{{{name}}}{after}" if name and fold(name) not in taken else _shared(step))
        taken.add(fold(name))
    return pattern if "{" in (pattern := "/".join(steps)) else None


def _named(texts: Sequence[str]) -> tuple[str, str, str] | None:
    """What comes before a value, its column's name, and what comes after."""
    for shape in NAMED:
        found = [one for text in texts if (one := re.fullmatch(shape, text, re.IGNORECASE | re.ASCII))]
        if len(found) == len(texts) and len({(one["name"].lower(), one["after"]) for one in found}) == 1:
            return _shared([one["before"] for one in found]), found[0]["name"].lower(), _shared([found[0]["after"]])
    return None


def _unnamed(texts: Sequence[str]) -> tuple[str, str, str] | None:
    """The same, where each text has a word of its own in one place."""
    before = re.sub(r"[^\W_]*$", "", commonprefix(texts))  # noqa: RUF071
    after = re.sub(r"^[^\W_]*", "", commonprefix([text[len(before) :][::-1] for text in texts])[::-1])  # noqa: RUF071
    words = {text.removeprefix(before).removesuffix(after).lower() for text in texts}
    is_label = len(words) > 1 and all(re.fullmatch(r"[^\W\d_]+([ _'-]+[^\W\d_]+)*", word) for word in words)
    return (_shared([before]), UNNAMED, _shared([after])) if is_label else None


def _shared(texts: Sequence[str]) -> str:
    """A pattern for all the texts. Numbers, such as a time of day, are expected to change."""
    masked = [re.sub(r"[\d{}%*\ud800-\udfff]+([-_:.]\d+)*", "*", text) for text in texts]
    if len(set(map(str.lower, masked))) == 1:
        return masked[0]
    return re.sub(r"[^\W_]*\**$", "", commonprefix(masked)) + "*"  # noqa: RUF071
