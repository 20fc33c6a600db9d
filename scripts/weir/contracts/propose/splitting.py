"""Ask if text seems to be split into fields in another way than the settings say."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from statistics import mode
from typing import IO

from weir.contracts.propose.spelling import ask
from weir.ingest.readers import Settings, csv, csv_layout, fixed_width, header
from weir.ingest.readers.csv_masks import Masks

_RUN = re.compile(r"""(?:[^\w\s"'()\[\]{}<>.%$€£/\\+-]|[\t\x1c-\x1f])+""")
"""Signs that could stand between fields, since numbers and names seldom open or end with them."""
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_MOMENT = re.compile(r"\S+ \d+:\S+( \w+)?|\w+ \w+,? \d{4}")
_QUOTED = re.compile(r'=?"[^"]*"')
_ONE_COLUMN = "If each line is one value, add: --separator '\\t'"


def first_rows(name: str, stream: IO[bytes], reading: Settings) -> tuple[list[list[str]], header.Header]:
    """The first rows, and the header among them."""
    pieces = csv.text_of(stream, reading)
    top = next(pieces)
    lines = fixed_width.LINE_END.split(top, maxsplit=header.SEARCHED_ROWS)[: header.SEARCHED_ROWS]
    if reading.widths:
        return fixed_width.find(lines, reading.widths, reading)
    if not reading.escape and _has_escapes(chain([top], pieces), reading.separator or ""):
        ask(
            f"{name}: its backslashes look like escapes, as in a MySQL or PostgreSQL dump.",
            'If \\n is a line break, \\" a quote and \\\\ one backslash, add: --escape backslash',
            "If they are plain text, add: --escape none",
        )
    masks = Masks(reading)
    if not reading.separator and top.strip():
        _check_split(
            name, [line for line in lines if line.strip()], csv_layout.find(top, replace(reading, header=None))
        )
    layout = csv_layout.find(next(masks.hide(iter([top]))), replace(reading, separator=masks.separator))
    return layout.top, replace(layout.found, names=masks.names(layout.header))


def _has_escapes(pieces: Iterator[str], separator: str) -> bool:
    """All the backslashes must fit, unlike those of most paths. A lone \\N is a null marker with any setting."""
    escaped = {character for piece in pieces if "\\" in piece for character in _ESCAPE.findall(piece)}
    return bool(escaped - {"N"}) and escaped <= set("\\\"'nrtb0NZ,;|\t\r\n" + separator[:1])


def _check_split(name: str, lines: list[str], layout: csv_layout.Layout) -> None:
    is_split = sum(map(bool, layout.header)) > 1
    bare = [_QUOTED.sub("x", line) for line in lines]
    runs = Counter(run for line in bare for run in set(_RUN.findall(line)))
    for run, _ in sorted(runs.most_common(5), key=lambda found: (-found[1], len(found[0]))):
        # Commas or tabs in a row are empty fields, and an @ is an address.
        is_usual = run in ("|", "@", layout.separator) or not run.strip(",;\t")
        is_rival = layout.separator in run or not is_split
        if not is_usual and is_rival and _is_table(bare, run):
            if is_split and any(layout.separator in field for field in _widest(bare, run)):
                continue
            other = f"If it is {layout.separator!r}, add: --separator {_option(layout.separator)}"
            ask(
                f"{name}: the separator seems to be {run!r}. If so, add: --separator {_option(run)}",
                other if is_split else _ONE_COLUMN,
            )
    if (widths := _widths(lines)) and not (is_split and _is_delimited(bare, layout.separator, widths)):
        other = f"If {layout.separator!r} separates them, add: --separator {_option(layout.separator)}"
        ask(
            f"{name}: the fields seem to have fixed widths. If so, add: --widths {','.join(map(str, widths))}",
            other if is_split else _ONE_COLUMN,
        )
    if is_split:
        return
    is_ragged = 2 * sum(bool(re.search(r"\S {2,}\S", line)) for line in bare) > len(bare)
    if (
        not is_ragged
        and not _MOMENT.fullmatch(lines[-1])
        and _is_table(bare, " ", needs_figures=bare[0].count(" ") < 2)
    ):
        ask(f"{name}: the separator seems to be a space. If so, add: --separator ' '", _ONE_COLUMN)
    is_packed = len(set(map(len, lines))) == 1 and len(lines) > 1 and len(lines[0]) > 11
    if is_packed or is_ragged:
        ask(
            f"{name}: it comes out as one column.",
            "Give the text between its fields with --separator, or their lengths, such as --widths 6,12,8",
            _ONE_COLUMN,
        )


def _widest(lines: list[str], run: str) -> list[str]:
    """The fields of the first line that has the usual number of them."""
    usual = mode(line.count(run) for line in lines if run in line)
    return next(line for line in lines if line.count(run) == usual).split(run)


def _is_delimited(lines: list[str], separator: str, widths: list[int]) -> bool:
    """Unlike a decimal comma, a separator is not always between two digits."""
    mark = re.escape(separator)
    pattern = mark if len(widths) < 3 else rf"\D{mark}|{mark}\D"
    return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)


def _is_table(lines: list[str], separator: str, needs_figures: bool = False) -> bool:
    """Most lines have one number of fields. Below a title, which may be a lone column's name, look for a header too."""
    rows = [line.split(separator) for line in lines]
    width = mode([len(row) for row in rows if len(row) > 1] or [0])
    table = [row for row in rows if len(row) == width]
    if not table or 2 * len(table) <= len(rows) - min(rows.index(table[0]), 5):
        return False
    return (rows[0] == table[0] and not needs_figures) or _heads_figures(table)


def _heads_figures(rows: list[list[str]]) -> bool:
    return not any(map(header.NUMBER.fullmatch, rows[0])) and any(
        2 * sum(bool(header.NUMBER.fullmatch(cell)) for cell in cells) >= len(rows) for cells in zip(*rows, strict=True)
    )


def _widths(lines: list[str]) -> list[int] | None:
    """Cut where all the lines have a gap. Titles and footers have no wide gap, and are passed over."""
    spaced = [line.rstrip() for line in lines if re.search(r"\S {2,}\S|^ +\S+ +\S", line)]
    if 2 * len(spaced) < len(lines) or not spaced:
        return None
    # A title with a wide gap hides cuts, and only then is a line left out.
    table = max((spaced[skipped:] for skipped in range(min(3, max(len(spaced) - 1, 1)))), key=_fit)
    cuts = _cuts(table)
    return [end - start for start, end in pairwise([0, *cuts, max(map(len, table))])] if cuts else None


def _fit(lines: list[str]) -> tuple[bool, int]:
    """Prefer lines that open with names, and then more cuts."""
    return not any(map(header.NUMBER.fullmatch, lines[0].split())), len(_cuts(lines))


def _cuts(lines: list[str]) -> list[int]:
    width = max(map(len, lines))
    padded = [line.ljust(width) for line in lines]
    used = "".join("x" if "".join(column).strip() else " " for column in zip(*padded, strict=True))
    blocks: list[tuple[int, int]] = []
    for block in re.finditer("x+", used):
        start, end = block.span()
        first, *rest = (line[start:end].strip() for line in padded)
        # A word with no name above it, or with no value below it, is the end of the field before.
        if blocks and start - blocks[-1][1] == 1 and not (first and any(rest)):
            start = blocks.pop()[0]
        blocks.append((start, end))

    def is_flush(block: tuple[int, int], edge: int) -> bool:
        return all(line[edge] != " " for line in padded if line[slice(*block)].strip())

    cuts = []
    for left, right in pairwise(blocks):
        # A later value may be longer, and grows away from the side that it is aligned on.
        if is_flush(right, right[0]) and not is_flush(right, right[1] - 1):
            cuts.append(right[0])
        elif is_flush(left, left[1] - 1) and not is_flush(left, left[0]):
            cuts.append(left[1])
        else:
            cuts.append((left[1] + right[0] + 1) // 2)
    return cuts


def _option(separator: str) -> str:
    return (
        shlex.quote(separator.replace("\t", "\\t"))
        if separator.isprintable() or "\t" in separator
        else f"${separator!r}"
    )
