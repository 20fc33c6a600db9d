"""The faults to plant in each feed, and the verdict that each one must get."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["quarantined", "warned", "replaced"]


@dataclass(frozen=True)
class Fault:
    values: dict[str, str]
    """Fields that overwrite a copy of a sound row. `{n}` numbers the fault; `{stale}` is ten days ago."""
    broken: tuple[tuple[str, str], ...]
    """Each rule that the row breaks, with the contract's name for the column."""
    outcome: Outcome = "quarantined"


@dataclass(frozen=True)
class Plan:
    own_id: dict[str, str]
    """Fields that keep a planted row apart from every other row."""
    faults: tuple[Fault, ...]
    rows_per_fault: int = 1
    """Spreads the faults over the days of a small sample."""


def bad(rule: str, column: str, value: str, *, header: str = "", outcome: Outcome = "quarantined") -> Fault:
    return Fault({header or column: value}, ((rule, column),), outcome)


EXTRA_FIELD = Fault({"(not in the header)": "surplus"}, (("malformed", ""),))

STORES = (
    bad("format", "country", "Germany"),
    bad("format", "country", "gb"),
    bad("presence", "name", ""),
    bad("format", "updated_at", "last week"),
)
PRODUCTS = (
    bad("range", "list_price", "-4.99"),
    bad("type", "list_price", "ask in store"),
    bad("presence", "category", ""),
)
CUSTOMERS = (
    bad("presence", "country", ""),
    bad("presence", "birth_date", ""),
    bad("format", "country", "USA"),
    bad("format", "birth_date", "1985-02-30"),
    Fault({"birth_date": "2985-06-01"}, (("consistency", ""),)),
)
TRANSACTIONS = (
    bad("range", "amount", "-19.99"),
    bad("allowed_values", "currency", "XXX"),
    bad("reference", "store_id", "S999"),
    bad("reference", "product_id", "P-UNLISTED", outcome="warned"),
    bad("presence", "amount", ""),
    bad("type", "quantity", "two"),
    bad("format", "ts", "2026-02-30 10:15:00"),
    bad("event_time", "ts", "{stale} 12:00:00"),
    EXTRA_FIELD,
    Fault(
        {"store_id": "S999", "amount": "-5.00", "currency": "XXX"},
        (("reference", "store_id"), ("range", "amount"), ("allowed_values", "currency")),
    ),
    bad("reference", "customer_id", "C-UNLISTED", outcome="warned"),
    bad("range", "amount", "0.00"),
    bad("range", "amount", "10000.01"),
    bad("type", "amount", "12.5O"),
    bad("presence", "store_id", ""),
)
WEB_ORDERS = (
    bad("range", "unit_price", "-11.06", header="UnitPrice"),
    bad("type", "quantity", "a dozen", header="Quantity"),
    bad("format", "invoice_date", "yesterday", header="InvoiceDate"),
    bad("presence", "stock_code", "", header="StockCode"),
    EXTRA_FIELD,
)
MONTHLY_SALES = (
    bad("reference", "store_id", "S9{n:02}"),
    bad("format", "month", "period {n}"),
    Fault({"store_id": "S9{n:02}", "sales": "-250.00"}, (("reference", "store_id"), ("range", "sales"))),
)

PLANS = {
    "stores": Plan({"store_id": "SX{n:02}"}, STORES),
    "products": Plan({"product_id": "PX{n:03}"}, PRODUCTS * 2),
    "customers": Plan({"customer_id": "CX{n:04}"}, CUSTOMERS * 2),
    "transactions": Plan({"transaction_id": "TX{n:06}"}, TRANSACTIONS * 2, rows_per_fault=350),
    "web_orders": Plan({"InvoiceNo": "A{n:06}"}, WEB_ORDERS * 2, rows_per_fault=400),
    "monthly_sales": Plan({}, MONTHLY_SALES * 2, rows_per_fault=90),
    "ledger": Plan({}, ()),
}
