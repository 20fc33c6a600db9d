"""Turn bytes into text, in the declared encoding and no other."""

import codecs
from collections.abc import Iterator
from typing import IO

from weir.ingest.readers import limits
from weir.ingest.readers.base import UnreadableError

BOM = "\ufeff"

_SCRIPTS = {
    "cp1252": "Western European",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
}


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
            raise UnreadableError(f"Line {line}, byte {byte}: {advice(block or error.object, encoding)}") from None
        except UnicodeError:
            raise UnreadableError(f"Line 1: {advice(block, encoding)}") from None
        if not block:
            return
        yield text.removeprefix(mark)
        line, mark = line + block.count(b"\n"), ""


def advice(block: bytes, failed: str) -> str:
    """Name only encodings that these bytes could be in."""
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        usual = ["utf-16"]
    elif b"\0" in block[:2]:
        usual = ["utf-16-le" if block[0] else "utf-16-be"]
    else:
        usual = ["utf-8", *_SCRIPTS]
    others = [name for name in usual if codecs.lookup(name).name != codecs.lookup(failed).name and _fits(block, name)]
    if not others:
        return f"the text is not {failed}. Ask the sender whether it is damaged, or what to set `encoding:` to."
    first, *rest = (f"`encoding: {name}`" + (f" for {_SCRIPTS[name]}" if name in _SCRIPTS else "") for name in others)
    return f"the text is not {failed}. Declare the file's encoding, such as {', or '.join([first, *rest])}."


def _fits(block: bytes, encoding: str) -> bool:
    try:
        codecs.getincrementaldecoder(encoding)().decode(block)
    except UnicodeError:
        return False
    return True


def count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")
