"""Give each header a snake_case name, and say what a name hints at."""

import re
import unicodedata
from functools import cache
from itertools import count

import duckdb

from weir.text.names import fold

ID = re.compile(r"(^|_)(id|key|uuid|guid)$")
CODE = re.compile(
    r"(^|_)(code|no|nr|number|ref|reference|zip|zipcode|postcode|postal|plz|fips|phone|telephone|tel|mobile|fax"
    r"|sku|ean|upc|gtin|isbn|barcode|iban|ssn|account|pin|version|ip|(icd|diag|diagnosis)(_?[0-9]+)*)$"
)
MONEY = re.compile(r"(^|_)(amount|price|cost|revenue|sales|fee|tax|balance|discount|subtotal|total|salary)$")
ABOUT_MONEY = re.compile(
    MONEY.pattern.removesuffix("$") + r"s?(_|$)|(^|_)(amt|refund|payment|paid|profit|debit|credit|usd|eur|gbp)(_|$)"
)
QUANTITY = re.compile(r"(^|_)(quantity|qty|count|units|price|cost|age|weight|duration)$")
CATEGORY = re.compile(r"(^|_)(status|type|kind|category|class|currency|method|channel|segment|tier|priority|unit)$")
MOMENT = re.compile(r"(^|_)(date|day|dt|time|timestamp|ts|at|on|created|updated|modified)(_|$)")
BIRTH = re.compile(r"birth|born|(^|_)dob(_|$)")
NO_EVENT = re.compile(r"birth|born|update|modif|load|export|extract|expir|(^|_)(dob|due|valid|end|until|last)(_|$)")
CHANGED = re.compile(
    r"(?P<of>.+_)??((row|record|sys|date|time|last)_?)*(changed?|updated?|modified|modification|edited|amended|revised)"
    r"(_?(at|on|date|time|datetime|timestamp|ts|dt|utc))*"
)
"""With something that it is `of`, as in password_changed_at, it may not be the time of the whole row."""
EXPORTED = re.compile(r"(^|_)(load|export|extract|dump)(ed)?_(at|on|date|time|timestamp|ts)$")
PERSONAL = re.compile(
    r"^name$|(^|_)(first|last|full|given|family|middle|maiden|sur|fore|user|customer|client|contact|employee|patient)"
    r"_?name$|(^|_)(e_?mail|phone|telephone|mobile|address|street|birth|birthday|birthdate|dob|ssn|passport|iban|ip"
    r"|gender|ethnicity|password|salary|card_number|national_id|tax_id)(_|$)"
)

WORD_BREAK = re.compile(
    r"(?<=[A-Za-z0-9])(?=[A-Z][a-z]{2})|(?<=[a-z])(?=I[Dd])"  # xAxis, HTTPStatus, pId
    r"|(?<=[a-z]{2})(?=[A-Z])"  # unitNo, and not kWh or pH
    r"|(?<=[A-Z][a-z])(?=[A-Z][a-z]|[A-Z]{2}(?![a-z]))"  # PoNo, TxID, and not YoY or MiB
    r"|(?<=[0-9])(?=[A-Z][a-z]|[A-Z]{2}(?![a-z]))"  # Q1YTD, and not B2B
)
UNITS = re.compile(r"(kWh|(?<![a-z])(?:mmHg|inHg|[kM]VArh?|[kMGT]Whr|[kMG]Bps|OAuth))(?![a-z])")
"""Those whose capitals alone would be misread."""


@cache
def keywords() -> frozenset[str]:
    """The names that SQL takes for a column only in quotes."""
    query = "select keyword_name from duckdb_keywords() where keyword_category in ('reserved', 'type_function')"
    return frozenset(keyword for (keyword,) in duckdb.execute(query).fetchall())


def snake_case(header: str) -> str:
    text = unicodedata.normalize("NFKC", header).replace("%", " pct ").replace("#", " number ")
    text = UNITS.sub(lambda unit: f" {unit[0].lower()} ", re.sub("\u03bc(?=[A-Za-z])", "u", text))
    text = WORD_BREAK.sub(" ", text).lower()
    text = "".join(character for character in text if not unicodedata.category(character).startswith("M"))
    name = "_".join(re.findall(r"[^\W_]+", text))[:100]
    return name if name[:1].isalpha() else f"column_{name}".strip("_")


def column_names(headers: list[str]) -> dict[str, str]:
    """Headers are matched by `fold`, so no name may fold like another column's name or header."""
    owners = {fold(header): header for header in headers}
    names = {}
    for header in headers:
        stem = snake_case(header)
        candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        names[header] = next(name for name in candidates if owners.setdefault(fold(name), header) == header)
    return names
