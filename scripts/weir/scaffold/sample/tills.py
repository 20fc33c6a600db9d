"""The daily file of till lines: today's sales, a few late ones, and a few of yesterday's sent again."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from weir.scaffold.sample import text
from weir.scaffold.sample.books import Books
from weir.scaffold.sample.customers import Customers, customer_ids
from weir.scaffold.sample.draws import before_opening, draw, lines_on, trading_times
from weir.scaffold.sample.inbox import Delivery, Inbox
from weir.scaffold.sample.products import Products, product_ids
from weir.scaffold.sample.stores import STORE_IDS, Stores
from weir.scaffold.sample.text import DAY, Columns, midnight

MEMBER_SHARE = 0.7
LATE_SHARE = 0.015
NO_SOURCE_SHARE = 0.01
QUANTITY_WEIGHTS = (62, 22, 9, 4, 2, 1)
SOURCES = {"till": 70, "kiosk": 18, "mobile": 12}
ABSENT = -1

FIELDS = ("number", "store", "product", "customer", "ts", "quantity", "unit_cents", "source", "updated")
LINE = np.dtype([(field, np.int64) for field in FIELDS])
Lines = NDArray[np.void]


@dataclass
class Tills:
    rng: Generator
    stores: Stores
    products: Products
    customers: Customers
    inbox: Inbox
    books: Books
    start: date
    rows_per_day: int
    _sold: int = 0
    _yesterday: tuple[Delivery, Lines] | None = None

    def trade(self, day: date) -> None:
        sales = self._sell(day)
        lines = np.append(sales, self._resend(day))
        delivery = self.inbox.deliver("transactions", day, self._as_text(lines))
        self._post(lines)
        self._post(lines[delivery.warned])
        self._yesterday = delivery, sales

    def _sell(self, day: date) -> Lines:
        rng = self.rng
        count = lines_on(rng, day, self.rows_per_day)
        sales = np.empty(count, LINE)
        sales["number"] = self._sold + 1 + np.arange(count)
        self._sold += count

        sales["customer"], sales["store"] = self.customers.shoppers(day, count)
        guests = np.flatnonzero(rng.random(count) > MEMBER_SHARE)
        sales["customer"][guests] = ABSENT
        sales["store"][guests] = draw(rng, self.stores.size, len(guests))

        sales["product"] = draw(rng, self.products.popularity, count)
        sales["quantity"] = 1 + draw(rng, QUANTITY_WEIGHTS, count)
        list_cents = self.products.cents[sales["product"]]
        sales["unit_cents"] = list_cents * self.stores.price_percent[sales["store"]] // 100

        sales["source"] = draw(rng, list(SOURCES.values()), count)
        sales["source"][rng.choice(count, round(count * NO_SOURCE_SHARE), replace=False)] = ABSENT

        sales["ts"] = trading_times(rng, day, count)
        late = rng.choice(count, round(count * LATE_SHARE), replace=False)
        sales["ts"][late] -= np.minimum(rng.integers(1, 3, len(late)), (day - self.start).days) * DAY
        sales["updated"] = sales["ts"] + rng.integers(60, size=count)
        return sales

    def _resend(self, day: date) -> Lines:
        """Corrections and exact repeats. Either way the later file wins and yesterday's row is replaced."""
        if self._yesterday is None:
            return np.empty(0, LINE)
        delivery, sales = self._yesterday
        # A line that was late already could fall outside the event-time window.
        punctual = np.flatnonzero(sales["ts"] >= midnight(day) - DAY)
        count = min(delivery.room, self.rng.poisson(0.3 + len(sales) / 10_000))
        rows = np.sort(self.rng.choice(punctual, count, replace=False))
        lines: Lines = sales[rows]
        self.inbox.mark_replaced(delivery, rows)
        self._post(lines, sign=-1)

        corrected = np.flatnonzero(self.rng.random(count) < 0.6)
        lines["quantity"][corrected] += 1
        lines["updated"][corrected] = before_opening(self.rng, day, len(corrected))
        return lines

    def _post(self, lines: Lines, sign: int = 1) -> None:
        self.books.post_tills(lines["ts"], lines["store"], sign * lines["quantity"] * lines["unit_cents"])

    def _as_text(self, lines: Lines) -> Columns:
        return {
            "transaction_id": text.join("T", text.digits(lines["number"], 7)),
            "store_id": STORE_IDS.take(lines["store"]),
            "product_id": product_ids(lines["product"]),
            "customer_id": text.blank(customer_ids(lines["customer"]), lines["customer"] == ABSENT),
            "ts": text.timestamps(lines["ts"]),
            "quantity": text.digits(lines["quantity"]),
            "amount": text.money(lines["quantity"] * lines["unit_cents"]),
            "currency": self.stores.currency.take(lines["store"]),
            "source": text.blank(text.pick(list(SOURCES), lines["source"]), lines["source"] == ABSENT),
            "last_updated_at": text.timestamps(lines["updated"]),
        }
