"""Write `not_records` for the lines that were set aside: as plainly as will cover them all, and no record."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.propose.columns import Column
from weir.contracts.propose.odd_lines import COINCIDENCE, KINDS, Described, Line, cells, describe, pattern
from weir.contracts.propose.sources import Source
from weir.contracts.propose.spelling import ask
from weir.dbt.macros import Macros
from weir.state import warehouse
from weir.text.names import identifier
from weir.text.terminal import some

LONGEST_LIST = 3
"""With more lines than this, one pattern or the first line of a footer stands for them."""
IS_KEPT = "equals the sum of the others, and stays a record. If it is a total, say so in not_records."
ANSWERS = "Add --doubtful-lines skip if they are not records, or --doubtful-lines keep if they are"


@dataclass
class Finder:
    connection: Connection
    weir: Macros
    lines: list[Line]
    sources: list[Source]
    typed: list[Column]
    value: Callable[[Column], str]
    """SQL for a column's typed value."""
    settings: dict[str, Any]

    @cached_property
    def columns(self) -> list[Described]:
        typed = [describe(c.name, c.landed_as, c.data_type, self.settings | c.settings) for c in self.typed]
        return list(self.weir.line_columns(typed, self.settings))

    def covered(self, setting: Mapping[str, Any]) -> set[tuple[int, int]]:
        """The lines that a build would skip."""
        source = cells(self.columns)
        if "footers" in setting or "of" not in setting.get("totals", ["of"]):  # Only these depend on arithmetic.
            lines = self.weir.odd_lines(source, self.columns, setting)
        else:
            lines = f"with cells as ({source}), {self.weir.line_shapes(self.columns, setting)} from shaped"
        query = f"select _delivery_id, _record_number from ({lines}) where declared is not null"
        return set(self.connection.execute(query).fetchall())

    def where(self, lines: list[Line]) -> str:
        kinds = " or ".join(dict.fromkeys(f"{line.kind}s" for line in lines))
        places = [f"record {line.number:,} of {self.sources[line.file].name}" for line in lines]
        return f"Some lines look like {kinds}: {some(places)}"


def settle(finder: Finder, answer: str | None) -> list[str]:
    """Add `not_records` to the settings, and give the notes to show. Doubtful lines need an `answer`: skip or keep."""
    sums = [finder.sources[line.file].name for line in finder.lines if line.kind == COINCIDENCE]
    notes = [f"The last line of {some(sums)} {IS_KEPT}"] if sums else []
    finder = replace(finder, lines=[line for line in finder.lines if line.kind != COINCIDENCE])
    doubtful = [line for line in finder.lines if not line.is_sure]
    if doubtful and not answer:
        ask(f"{finder.where(doubtful)}. {ANSWERS}")
    if answer == "keep":
        finder = replace(finder, lines=[line for line in finder.lines if line.is_sure])
    setting: dict[str, Any] = {}
    if totals := _totals(finder):
        if "of" not in totals and not answer:
            wrong = finder.where([line for line in finder.lines if line.kind == "total"])
            ask(f"{wrong}. Not all add up. To skip them all the same, add --doubtful-lines skip")
        setting["totals"] = totals
    elif answer == "skip":  # Totals that nothing checks or describes are skipped by their words.
        finder = replace(finder, lines=[replace(x, kind="note") if x.kind == "total" else x for x in finder.lines])
    if any(line.kind == "header" for line in finder.lines):
        setting["headers"] = True
    setting |= _texts(finder)
    if counts := _counts(finder):
        setting["counts"] = counts
        if others := [note for note in setting.pop("notes", []) if note not in counts]:
            setting["notes"] = others
    if doubtful and answer == "keep":
        kept = {f"{line.kind}s" for line in doubtful}
        setting["look_for"] = [kind for kind in KINDS if kind not in kept]
    if setting:
        finder.settings["not_records"] = setting
    return [*notes, *_notes(finder, setting)] if finder.lines else notes


def _notes(finder: Finder, setting: Mapping[str, Any]) -> Iterator[str]:
    lines, covered = finder.lines, finder.covered(setting)
    if skipped := Counter(line.kind for line in lines if (line.file, line.number) in covered):
        counts = ", ".join(f"{count:,} {kind} line{'s' * (count > 1)}" for kind, count in skipped.items())
        yield f"Not records, so counted as skipped and listed in audit.skipped: {counts}."
    if checked := setting.get("totals", {}).get("of"):
        yield f"A file is held unless each of its totals of {', '.join(checked)} adds up."
    if "counts" in setting:
        yield "A file is held unless the count that it states is the number of its records."
    if left := [line for line in lines if (line.file, line.number) not in covered]:
        yield f"{finder.where(left)}. They will be quarantined until not_records describes them."


def _places(lines: list[Line]) -> set[tuple[int, int]]:
    return {(line.file, line.number) for line in lines}


def _totals(finder: Finder) -> dict[str, list[str]]:
    totals = [line for line in finder.lines if line.kind == "total"]
    if not totals:
        return {}
    checked = {"of": names} if (names := [c.name for c in finder.typed if _adds_up(finder, c)]) else {}
    for description in _descriptions(finder, totals):
        if _places(totals) <= finder.covered({"totals": checked | description}) <= _places(finder.lines):
            return checked | description
    return {}


def _adds_up(finder: Finder, column: Column) -> bool:
    """In most files that have totals. The build holds the others."""
    weir, text = finder.weir, identifier(column.landed_as)
    totals = "aside semi join (from odd where suspected = 'total') using (_delivery_id, _record_number)"
    is_summed = weir.has_digit(text) if column.is_number else weir.is_duration(f"trim({text})")
    files = warehouse.value(finder.connection, f"select count(distinct _delivery_id) from {totals} where {is_summed}")
    if not files:
        return False
    figure = finder.value(column) if column.is_number else weir.seconds(f"trim({text})")
    fields = f"_delivery_id, _record_number, try_cast({figure} as decimal(30, 8)) as _figure"
    lines = f"select {fields}, false as _is_total from landed union all select {fields}, true from {totals}"
    wrong = f"select count(*) from ({weir.wrong_totals(lines, '')})"
    return bool(files >= 2 * warehouse.value(finder.connection, wrong))


def _descriptions(finder: Finder, totals: list[Line]) -> Iterator[dict[str, list[str]]]:
    """The columns that they all leave empty; else a word that several share, and the labels of the rest."""
    labels = [column for column in finder.columns if column["is_label"]]
    lacking = ", ".join(f"not bool_or({finder.weir.has_value(column)})" for column in labels)
    query = f"select {lacking} from ({cells(labels)}) join odd using (_delivery_id, _record_number)"
    [lacks] = finder.connection.execute(f"{query} where suspected = 'total'").fetchall()
    if without := [column["name"] for column, is_lacking in zip(labels, lacks, strict=True) if is_lacking]:
        yield {"without": without}
    texts = list(dict.fromkeys(re.sub(r" \W*\*.*", " *", pattern(line.text)) for line in totals))
    words = {word for text in texts[:LONGEST_LIST] for word in re.findall(r"\w{2,}", text.lower())}
    rests = {word: [text for text in texts if word not in text.lower()] for word in words}
    for word in sorted(words, key=lambda word: (len(rests[word]), -len(word), word)):
        if len(rests[word]) < min(LONGEST_LIST, len(texts) - 1):
            yield {"like": [f"*{word}*", *rests[word]]}
    if len(texts) <= LONGEST_LIST:
        yield {"like": texts}


def _counts(finder: Finder) -> list[str]:
    """Patterns for the lines whose only number is that of the records, in most files that have them."""
    query = "select _delivery_id, count(*) from (from landed union all by name from malformed) group by 1"
    records = dict(finder.connection.execute(query).fetchall())
    votes: Counter[str] = Counter()
    for line in finder.lines:
        if line.kind != "total" and (number := re.fullmatch(r"\D*(\d{1,12}(?:[ .]\d{3})*)\D*", line.text)):
            votes[pattern(line.text)] += 1 if int(re.sub(r"\D", "", number[1])) == records.get(line.file, 0) else -1
    likely = [text for text, lead in votes.items() if lead > 0 and text.lower() != text.upper()]
    return [text for text in likely if finder.covered({"counts": [text]}) <= _places(finder.lines)]


def _texts(finder: Finder) -> dict[str, list[str]]:
    """A footer takes whatever follows it, so a short one of mere words, or shaped like records, is written as notes."""
    notes, footers = [line for line in finder.lines if line.kind == "note"], []
    under = cache(lambda opening: finder.covered({"footers": [opening]}))
    for _, group in groupby((line for line in finder.lines if line.kind == "footer"), lambda line: line.file):
        footer = list(group)
        is_plain = len(footer) == 1 or all(line.is_note for line in footer)
        if len(footer) <= LONGEST_LIST and (is_plain or not _places(footer) <= under(pattern(footer[0].text))):
            notes += footer
        else:
            footers.append(footer[0])
    choices = {
        "notes": [[_opening(line.text) for line in notes], [pattern(line.text) for line in notes]],
        "footers": [[pattern(line.text) for line in footers]],
    }
    setting = {}
    for name, lists in choices.items():
        distinct = dict.fromkeys(tuple(dict.fromkeys(patterns)) for patterns in lists if patterns)
        covers = {patterns: finder.covered({name: list(patterns)}) for patterns in distinct}
        if safe := [patterns for patterns in covers if covers[patterns] <= _places(finder.lines)]:
            widest = max(safe, key=lambda patterns: len(covers[patterns]))
            setting[name] = list(widest)
    return setting


def _opening(text: str) -> str:
    """What follows a comment's mark, a rule's strokes, a colon, or words up to a number may differ between files."""
    start = re.match(r"[#/]+ |[-=_*~+.]{3}|[^:\d]+: |(?:[^\W\d]+ ){2,}(?=\d)", text)
    return pattern(start[0]) + "*" if start else pattern(text)
