"""Propose a contract's `files` from the names of the files at hand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import Literal

from babel.dates import get_month_names

from weir.contracts.patterns import DATE, PART, PLACEHOLDERS, TIME, VERSION, match
from weir.text.names import fold

YEAR, MONTH, DAY = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
ENGLISH = "|".join(name for width in WIDTHS for name in get_month_names(width, locale="en").values())
MONTH_NAME = rf"(?<![a-z])(?:{ENGLISH})(?![a-z])"
SHAPES = {
    # A date in a name, and the formats that it could have. `~` is its separator, and %B a month's name, long or short.
    rf"{YEAR}([-_./ ]?){MONTH}\1{DAY}(?=\d{{4}}|\D|$)": ["%Y~%m~%d"],
    rf"{DAY}([-_. ]?){DAY}\1{YEAR}(?!\d)": ["%d~%m~%Y", "%m~%d~%Y"],
    rf"{DAY}([-_. ]?){MONTH_NAME}\1{YEAR}(?!\d)": ["%d~%B~%Y"],
    rf"{MONTH_NAME}([-_. ]?){DAY}\1{YEAR}(?!\d)": ["%B~%d~%Y"],
    rf"{YEAR}([-_./ ]?){MONTH_NAME}\1{DAY}(?!\d)": ["%Y~%B~%d"],
    rf"{YEAR}([-_/]){MONTH}(?![-_./ ]?\d)": ["%Y~%m"],
    # In these years, six digits cannot be a day's date.
    rf"20(?:1[3-9]|2\d)(){MONTH}(?![-_./ ]?\d)": ["%Y%m"],
    rf"(?<!\d[-_. ]){MONTH}([-.]){YEAR}(?!\d)": ["%m~%Y"],
    rf"(?<!\d[-_. ]){MONTH_NAME}([-_. ]?){YEAR}(?!\d)": ["%B~%Y"],
    rf"{YEAR}([-_./ ]?){MONTH_NAME}(?![-_. ]?\d)": ["%Y~%B"],
}
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "pl", "tr")
"""A month's name that makes no date, for want of a year or of being English, is a column of text."""
NAMED = (
    # Text that names a column and gives its value.
    r"(?P<before>(?P<name>[a-z][a-z0-9_]*)=).+(?P<after>)",
    r"(?P<before>(.*[ _.-])?(?P<name>store|shop|branch|site|till|region)[ _-]?)\d+(?P<after>\D*)",
)
UNNAMED = "source"
"""The column for a word that tells apart the files of one date."""
Parts = dict[str, tuple[str, str]]
"""By name, what comes before its date and what comes after."""


@dataclass(frozen=True)
class Family:
    """Names that one pattern covers."""

    names: list[str]
    patterns: list[str]
    """One, or else the day-first and the month-first one."""


def families(names: Iterable[str], columns: Iterable[str] = ()) -> list[Family]:
    """The dated come first, since the first pattern that fits a name decides. `columns` are those in the files."""
    stems, taken = {}, {fold(name) for name in (*columns, *PLACEHOLDERS)}
    groups: dict[tuple[tuple[str, ...], str], Parts] = defaultdict(dict)
    for name in names:
        plain = re.sub(r"(?i)\.gz$", "", name)
        extension = PurePosixPath(plain).suffix
        extension = extension if re.fullmatch(r"\.[A-Za-z]\w*", extension) else ""
        stems[name] = plain.removesuffix(extension)
        formats, before, after = _split(stems[name])
        groups[formats, extension.lower()][name] = before, after

    # April is English and German, so the names that have no day are looked at together.
    is_monthly = not any("%d" in form or "%m" in form for formats, _ in groups for form in formats)
    extensions = {extension for _, extension in groups}
    is_undated = any(not formats for formats, _ in groups)
    if is_monthly and is_undated and len(extensions) == 1 and (monthly := _with_month(list(stems.values()), taken)):
        return [Family(list(stems), [monthly + extensions.pop()])]

    dated = []
    undated: dict[str, list[str]] = defaultdict(list)
    for (days, extension), around in groups.items():
        dates = {stems[name].removeprefix(start).removesuffix(end) for name, (start, end) in around.items()}
        formats, parts = _with_time(days, around)
        befores, afters = zip(*parts.values(), strict=True)
        before, after = _shared(befores), _shared([after[::-1] for after in afters])[::-1]
        ends = [(before, after)]
        # Every pattern of a feed must fill each path column.
        if len(groups) == 1:
            is_split = bool(formats) and len(dates) < len(parts)
            if not formats and (folders := _with_columns([n.rpartition("/")[0] for n in parts], taken, is_split)):
                return [Family(list(parts), [f"{folders}/*{extension}"])]
            ends.insert(
                0, (_with_columns(befores, taken, is_split) or before, _with_columns(afters, taken, is_split) or after)
            )
        for before, after in ends:
            patterns = [f"{before}{{date:{form}}}{after}{extension}".replace(":%Y-%m-%d}", "}") for form in formats]
            if fitting := [one for one in patterns if all(match(_spellings(one), name) for name in parts)]:
                spelled = [[one] for one in _spellings(fitting[0]) if any(match([one], name) for name in parts)]
                dated += [Family(list(parts), one) for one in (spelled if "%B" in fitting[0] else [fitting])]
                break
        else:
            undated[f"*{extension}"] += parts
    # A month alone would also fit a name with a whole date, so it is tried last.
    dated.sort(key=lambda family: "%d" not in family.patterns[0] and "{date:" in family.patterns[0])
    return dated + [Family(members, [pattern]) for pattern, members in undated.items()]


def _with_time(formats: tuple[str, ...], parts: Parts) -> tuple[tuple[str, ...], Parts]:
    """Take into the date a time of day that follows it in every name, since versions start at that time."""
    forms, rests = set(), {}
    for name, (before, after) in parts.items():
        found = re.match(r"([T _-]?)\d\d([:.h-]?)\d\d(\2\d\d)?(?!\d)", after)
        if not (found and formats and "%d" in formats[0] and TIME.search(DATE + found[0].lower())):
            return formats, parts
        forms.add(found[1] + found[2].join(["%H", "%M", "%S"][: 3 if found[3] else 2]))
        rests[name] = before, after[found.end() :]
    return (tuple(form + min(forms) for form in formats), rests) if len(forms) == 1 else (formats, parts)


def _spellings(pattern: str) -> list[str]:
    return [pattern, pattern.replace("%B", "%b")]


def _with_month(stems: list[str], taken: set[str]) -> str | None:
    """A pattern with {month}, and {year} if there is one, where the names differ in nothing else but numbers."""
    words = [re.split(r"([^\W\d_]+)", stem) for stem in stems]
    if len(set(map(len, words))) > 1 or "month" in taken:
        return None
    places = [index for index in range(1, len(words[0]), 2) if len({parts[index].lower() for parts in words}) > 1]
    if len(places) != 1 or not {parts[places[0]].lower() for parts in words} <= _month_names():
        return None
    marked = [f"{''.join(parts[: places[0]])}\0{''.join(parts[places[0] + 1 :])}" for parts in words]
    if "year" not in taken:
        marked = [re.sub(rf"(?<=[\W_]){YEAR}$|^{YEAR}(?=[-_./ ])", "\x01", name, count=1) for name in marked]
    pattern = _shared(marked).replace("\0", "{month}").replace("\x01", "{year}")
    # Two placeholders that touch could share the text in any way.
    return pattern if "{month}" in pattern and not re.search(r"\}[{*]|\*\{", pattern) else None


@cache
def _month_names() -> set[str]:
    names = (get_month_names(width, "stand-alone", language).values() for language in LANGUAGES for width in WIDTHS)
    return {"sept", "maerz"} | {name.lower().rstrip(".") for name in chain.from_iterable(names)}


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
    # A code such as S01 is a label too, and so is a number before the date, if each comes again on other dates.
    are_codes = all(re.fullmatch(r"[a-z]{1,3}\d+", word) and not _is_counter(word) for word in words)
    are_numbers = all(map(str.isdigit, words)) and not before and bool(after) and len(texts) >= 2 * len(words)
    is_label = is_label or (len(words) > 1 and (are_codes or are_numbers))
    return (_shared([before]), UNNAMED, _shared([after])) if is_label else None


def _is_counter(word: str) -> bool:
    """A part, a version or a time of day."""
    return bool(PART.fullmatch(word) or VERSION.fullmatch(word) or re.fullmatch(r"(p|pt|t|r|run|seq|no|nr)\d+", word))


def _shared(texts: Sequence[str]) -> str:
    """A pattern for all the texts. Numbers, such as a time of day, are expected to change."""
    masked = [re.sub(r"[\d{}%*\ud800-\udfff]+([-_:.]\d+)*", "*", text) for text in texts]
    if len(set(map(str.lower, masked))) == 1:
        return masked[0]
    return re.sub(r"[^\W_]*\**$", "", commonprefix(masked)) + "*"  # noqa: RUF071
