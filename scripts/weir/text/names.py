"""Compare column names as people mean them, and keep any text as text in SQL."""

import re
import unicodedata


def fold(name: str) -> str:
    """Drop case and word separators, so `InvoiceNo`, `invoice_no` and `Invoice No` are one name.

    The `fold` macro is this function's twin. It cannot compose accents, so readers give names that way.
    """
    return re.sub(r"[\s_./-]+", "", unicodedata.normalize("NFC", name).lower())


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
