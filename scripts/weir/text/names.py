"""Compare column names as people mean them, and keep any text as text in SQL."""

import re
import unicodedata
from collections.abc import Container

SIGNS = {"_": "underscore", ".": "dot", "/": "slash", "-": "dash", " ": "space"}


def fold(name: str) -> str:
    """Drop case and word separators, so `InvoiceNo`, `invoice_no` and `Invoice No` are one name.

    The `fold` macro is this function's twin. It cannot compose accents, so readers give names that way.
    """
    return re.sub(r"[\s_./-]+", "", unicodedata.normalize("NFC", name).lower())


def spelled_out(name: str) -> str:
    """With words for what `fold` drops: `underscore id` for `_id`, and `capital e` for `E`."""
    words = (f" {SIGNS[each]} " if each in SIGNS else f" capital {each}" if each.isupper() else each for each in name)
    return " ".join("".join(words).lower().split())


def told_apart(name: str, folded: Container[str]) -> str:
    """The name spelled out, if that is among these folded names."""
    spelled = spelled_out(name)
    return spelled if fold(spelled) != fold(name) and fold(spelled) in folded else name


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
