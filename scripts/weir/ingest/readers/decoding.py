"""Turn bytes into text, in the declared encoding and no other."""

import codecs
from collections.abc import Iterator
from typing import IO

from weir.ingest.readers import limits
from weir.ingest.readers.base import UnreadableError

BOM = "\ufeff"


def decoded(stream: IO[bytes], encoding: str) -> Iterator[str]:
    """Yield the text in pieces of a few megabytes, without its byte order mark."""
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise UnreadableError(f"`encoding: {encoding}` is not known. Try utf-8, cp1252 or utf-16.") from None
    line, mark = 1, BOM
    while True:
        block = stream.read(limits.BATCH_BYTES)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            byte = stream.tell() - len(error.object) + error.start + 1
            wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            raise UnreadableError(
                f"Line {line}, byte {byte}: the text is not {encoding}. Declare the file's encoding, "
                f"such as `encoding: {'utf-16' if wide else 'cp1252'}`."
            ) from None
        if not block:
            return
        yield text.removeprefix(mark)
        line, mark = line + block.count(b"\n"), ""


def count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")
