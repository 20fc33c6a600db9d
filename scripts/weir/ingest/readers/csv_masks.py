"""Hide from the parser what it cannot read: a separator that is not one ASCII character, and backslash escapes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from weir.ingest.readers import limits
from weir.ingest.readers.base import Batch, Settings, UnreadableError

_SEPARATOR = "\x1f"
_ESCAPED = '\\"\n\r,;\t|'
_FIRST_MASK = 0xFDD0
"""Unicode keeps the 32 code points from here for a program's own use."""
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "0": "\0", "Z": "\x1a"}
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


class Masks:
    def __init__(self, settings: Settings) -> None:
        given = settings.separator or ""
        if set(given) & set('"\r\n'):
            raise UnreadableError(
                "`separator:` cannot hold a double quote or a line end. Give the text between fields."
            )
        self._long = given if len(given) > 1 or not given.isascii() else ""
        self.separator = _SEPARATOR if self._long else settings.separator
        self._escapes = settings.escape == "backslash"
        escaped = _ESCAPED + given[:1] if self._escapes else ""
        self._masks = {character: chr(_FIRST_MASK + index) for index, character in enumerate(escaped)}
        self._originals = {mask: character for character, mask in self._masks.items()}
        if self._long:
            self._originals[_SEPARATOR] = self._long
        self._unmask = str.maketrans(self._originals)

    def hide(self, pieces: Iterator[str]) -> Iterator[str]:
        return map(self._hidden, self._whole_lines(pieces)) if self._originals else pieces

    def names(self, names: list[str]) -> list[str]:
        return [self._value(name) or "" for name in names]

    def show(self, batch: Batch) -> Batch:
        if not self._originals:
            return batch
        malformed = batch.malformed
        for mask, original in self._originals.items() if malformed.null_count < len(malformed) else ():
            malformed = pc.replace_substring(malformed, mask, original)
        columns = list(map(self._column, batch.columns))
        return replace(batch, header=self.names(batch.header), columns=columns, malformed=malformed)

    def _whole_lines(self, pieces: Iterable[str]) -> Iterator[str]:
        """So that no separator or escape is cut in two."""
        text = ""
        for piece in pieces:
            text += piece
            if end := text.rfind("\n") + 1 or text.rfind("\r", 0, -2) + 1:
                yield text[:end]
            text = text[end:]
            limits.check_record(len(text), "A line")
        yield text

    def _hidden(self, text: str) -> str:
        if used := [mask for mask in self._originals if mask in text]:
            raise UnreadableError(
                f"The text has the character U+{ord(used[0]):04X}, which cannot be read with this `separator:` "
                "or `escape:`. Ask for the file without it."
            )
        if self._escapes and "\\" in text:
            text = _ESCAPE.sub(lambda found: "\\" + self._masks.get(found[1], found[1]), text)
            # MySQL escapes only the second half of a Windows line end.
            line_feed = "\\" + self._masks["\n"]
            text = text.replace("\r" + line_feed, self._masks["\r"] + line_feed)
        return text.replace(self._long, _SEPARATOR) if self._long else text

    def _column(self, column: pa.Array) -> pa.Array:
        marked = pc.fill_null(pc.match_substring_regex(column, r"[\\\x1f]" if self._escapes else r"\x1f"), False)
        if not marked.true_count:
            return column
        values = pa.array(map(self._value, column.filter(marked).to_pylist()), pa.string())
        return pc.replace_with_mask(column, marked, values)

    def _value(self, text: str) -> str | None:
        if self._escapes:
            if text == "\\N":
                return None
            text = _ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[1]), text)
        return text.translate(self._unmask)
