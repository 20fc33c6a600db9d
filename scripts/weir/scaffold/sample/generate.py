"""Run the chain a day at a time, so memory follows one day's trade."""

from calendar import MONDAY, SATURDAY
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from weir.errors import WeirError
from weir.scaffold.sample.books import Books
from weir.scaffold.sample.customers import Customers
from weir.scaffold.sample.draws import before_opening
from weir.scaffold.sample.inbox import Counts, Inbox
from weir.scaffold.sample.products import Products
from weir.scaffold.sample.stores import Stores
from weir.scaffold.sample.text import Columns, timestamps
from weir.scaffold.sample.tills import Tills
from weir.scaffold.sample.web import WebShop

CLOSING_DAY = 5
EARLIEST, LATEST = date(1970, 1, 1), date(2199, 12, 31)


@dataclass(frozen=True)
class Options:
    """The defaults give the committed sample."""

    days: int = 100
    rows_per_day: int = 120
    seed: int = 1
    start: date = date(2026, 1, 1)


@dataclass(frozen=True)
class Truth:
    counts: dict[str, Counts]
    missing_report: tuple[str, str] | None
    """The store and month left out of monthly_sales."""


def generate(folder: Path, options: Options) -> Truth:
    """Write `inbox/` and `planted_faults.csv`. The same options give the same bytes."""
    if not 0 <= (options.start - EARLIEST).days <= (LATEST - EARLIEST).days + 1 - options.days:
        raise WeirError(f"The sample must lie between {EARLIEST} and {LATEST}. Change --start or --days.")
    inbox = folder / "inbox"
    if inbox.exists() and any(inbox.iterdir()):
        raise WeirError(f"{inbox} is not empty, and a sample must not mix with it. Choose another folder.")
    inbox.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(options.seed)
    with (folder / "planted_faults.csv").open("w", encoding="utf-8", newline="") as answers:
        return _run_chain(rng, Inbox(rng, inbox, answers), options)


def _run_chain(rng: np.random.Generator, inbox: Inbox, options: Options) -> Truth:
    stores, products = Stores(rng), Products(rng)
    customers = Customers(rng, stores, options.rows_per_day)
    books = Books(stores, inbox)
    tills = Tills(rng, stores, products, customers, inbox, books, options.start, options.rows_per_day)
    web_shop = WebShop(rng, inbox, books, options.start, options.rows_per_day)

    days = [options.start + timedelta(days=offset) for offset in range(options.days)]
    weeks = {day: week for week, day in enumerate([days[0], *(d for d in days[1:] if d.weekday() == MONDAY)])}
    # Only a month that was traded from its first day is closed.
    firsts = {day: (day - timedelta(CLOSING_DAY)).replace(day=1) for day in days if day.day == CLOSING_DAY}
    closings = {day: f"{first:%Y-%m}" for day, first in firsts.items() if first >= options.start}
    gap_month = list(closings.values())[1] if len(closings) >= 3 else None

    def deliver_edits(feed: str, day: date, columns: Columns) -> None:
        edited = before_opening(rng, day, len(columns["name"]))
        inbox.deliver(feed, day, columns | {"updated_at": timestamps(edited)})

    for day in days:
        if day in weeks:
            deliver_edits("stores", day, stores.extract(weeks[day]))
            deliver_edits("products", day, products.extract(weeks[day]))
            deliver_edits("customers", day, customers.extract(day, weeks[day]))
        tills.trade(day)
        if day.weekday() != SATURDAY:
            web_shop.trade(day)
        if month := closings.get(day):
            books.close(day, month, lose_a_report=month == gap_month)
    return Truth(inbox.counts, books.missing_report)
