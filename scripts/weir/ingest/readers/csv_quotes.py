"""Check the quoting of delimited text. Arrow's parser is lenient: it would drop a quote or merge rows."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

STAND_IN = '""!'
"""Opens the row that takes a stray line's place. Being badly quoted itself, it can be no other row."""

_LINE = re.compile(r"[^\r\n]+")


@dataclass(frozen=True)
class Checked:
    text: str
    """Whole records that are safe to parse."""
    strays: list[str]
    """The lines with a stray quote, in the order of their stand-ins."""
    end: int
    """How much of the input this covers. The rest opens with a record whose quote is not closed."""


def _has(text: str, pattern: str) -> bool:
    return bool(pc.match_substring_regex(pa.scalar(text, pa.string()), pattern).as_py())


class Quoting:
    """The grammar of RFC 4180, with spaces allowed around a quoted field, and `5" nail` as plain text."""

    def __init__(self, separator: str, width: int) -> None:
        self._width = width
        self._stand_in = STAND_IN + separator * width + "!"  # One field too many, and that one filled.
        sep = rf"\x{ord(separator):02x}"
        padding = "" if separator == " " else " *"
        bare = rf'{padding}[^" {sep}\r\n][^{sep}\r\n]*|{padding}'
        one_line = r'"[^"\r\n]*(?:""[^"\r\n]*)*"'
        quoted = r'"[^"]*+(?:""[^"]*+)*+"'
        field = rf"(?:{padding}{one_line}{padding}|{bare})"
        spanning = rf"(?:{padding}{quoted}{padding}|{bare})"
        self._opens_late = rf'(?:\A|[{sep}\r\n]) +"'
        self._padded = re.compile(rf"(?<![^{sep}\r\n]){padding}({quoted})")
        self._all_simple = rf"\A(?:{field}[{sep}\r\n])*\z"
        self._simple_lines = re.compile(rf'(?:[^"\r\n]*+[\r\n]|{field}(?:{sep}{field})*+[\r\n])*+')
        self._record = re.compile(rf"{spanning}(?:{sep}{spanning})*+(?=[\r\n])")
        self._left_open = re.compile(rf'(?:{field}{sep})*+{padding}"(?:[^"\r\n]|"")*+[\r\n]')
        self._quoted = re.compile(rf"(?<![^{sep}]){one_line}(?![^{sep}])")
        self._boundary = re.compile(rf"{sep}(?! )")

    def check(self, text: str) -> Checked:
        """Check text that starts at a record and ends with a line end."""
        if '"' not in text:
            return Checked(text, [], len(text))
        if _has(text, self._all_simple):
            return Checked(self._unpadded(text), [], len(text))
        parts: list[str] = []
        strays: list[str] = []
        end = 0
        while simple := self._simple_lines.match(text, end):
            parts.append(simple[0])
            end = simple.end()
            record = self._record.match(text, end)
            if end == len(text) or (not record and self._left_open.match(text, end)):
                break
            found = record or _LINE.match(text, end)
            assert found
            lines = _LINE.findall(found[0])
            if record and not self._are_rows(lines):
                parts.append(record[0])
            else:
                strays += lines
                parts.append("\n".join([self._stand_in] * len(lines)))
            end = found.end()
        return Checked(self._unpadded("".join(parts)), strays, end)

    def _unpadded(self, text: str) -> str:
        """To Arrow, a quote that follows a space is part of the value."""
        return self._padded.sub(r"\1", text) if ' "' in text and _has(text, self._opens_late) else text

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether the lines of one record look like whole rows that two stray quotes have joined.

        They do if most have the header's number of fields and open as the first does, with digits or
        without. A separator before a space is punctuation, as in an address.
        """
        rows = [self._fields(line) for line in lines]
        numbered = [any(map(str.isdigit, row[0])) for row in rows]
        alike = sum(
            len(row) == self._width > 1 and digits == numbered[0] for row, digits in zip(rows, numbered, strict=True)
        )
        return 2 * alike > len(lines)

    def _fields(self, line: str) -> list[str]:
        return self._boundary.split(self._quoted.sub(lambda field: self._boundary.sub("", field[0]), line))
