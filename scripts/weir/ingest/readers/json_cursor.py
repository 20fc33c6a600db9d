"""Walk a JSON document of any size, holding a few megabytes of it at a time."""

import json
import re
from collections.abc import Iterator

from weir.ingest.readers import limits
from weir.ingest.readers.base import UnreadableError

_SPACE = re.compile(r"[ \t\r\n]*")
_SCANNER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)

# A token this near the end of the text in hand may go on in the next piece.
_MARGIN = len("-Infinity")


class Cursor:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._text = ""
        self._at = 0
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def value(self) -> str:
        """Pass the next value and return its source."""
        self.peek()
        while True:
            try:
                _, end = _SCANNER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (cut and self._extend()):
                    raise self._invalid(error.pos, error.msg.removesuffix(" at")) from None
            except RecursionError:
                raise limits.too_deep() from None
            else:
                if not (self._is_near_end(end) and self._extend()):
                    source, self._at = self._text[self._at : end], end
                    return source

    def elements(self) -> Iterator[str]:
        """Pass an array, yielding the source of each element."""
        for _ in self.items():
            yield self.value()

    def items(self) -> Iterator[None]:
        """Pass an array, stopping before each element, which the caller must pass."""
        return self._items("[", "]")

    def names(self) -> Iterator[str]:
        """Pass an object, stopping before each value, which the caller must pass."""
        for _ in self._items("{", "}"):
            if self.peek() != '"':
                raise self._invalid(self._at, "Expecting a name in double quotes")
            key = _SCANNER.decode(self.value())
            self._take(":")
            yield key

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(self._at, f"Expecting '{character}'" if self.peek() else "It is cut short")
        self._at += 1

    def _is_near_end(self, position: int) -> bool:
        return position + _MARGIN > len(self._text)

    def _extend(self) -> bool:
        line = self._line(self._at)
        limits.check_record(len(self._text) - self._at, f"Line {line}")
        piece = next(self._pieces, None)
        if piece is not None:
            self._text, self._at, self._lines_before = self._text[self._at :] + piece, 0, line - 1
        return piece is not None

    def _line(self, position: int) -> int:
        return self._lines_before + self._text.count("\n", 0, position) + 1

    def _invalid(self, position: int, cause: str) -> UnreadableError:
        return UnreadableError(
            f"Line {self._line(position)}: the file is not valid JSON. {cause}. "
            "Ask for it again, or set `format:` to what it is."
        )
