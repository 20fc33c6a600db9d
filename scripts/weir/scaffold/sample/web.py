"""The web shop, whose export has the shape and the habits of the Online Retail data set."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from weir.scaffold.sample import text
from weir.scaffold.sample.books import Books
from weir.scaffold.sample.draws import draw, lines_on, trading_times
from weir.scaffold.sample.inbox import Inbox
from weir.scaffold.sample.products import product_names
from weir.scaffold.sample.text import Integers

STOCK_COUNT = 150
FIRST_STOCK_CODE, FIRST_CUSTOMER, FIRST_INVOICE = 20_001, 17_001, 600_001
LINES_PER_INVOICE = 4
GUEST_SHARE, RETURN_SHARE, DUPLICATE_SHARE = 0.2, 0.05, 0.01
QUANTITIES = {1: 30, 2: 22, 3: 12, 4: 10, 6: 12, 12: 11, 24: 3}
COUNTRIES = {"United Kingdom": 82, "Germany": 6, "France": 6, "EIRE": 3, "Spain": 3}
MOVER = 0
"""A customer who orders every Monday, and moves abroad after a month."""
MOVING_DAY = 30


class WebShop:
    def __init__(self, rng: Generator, inbox: Inbox, books: Books, start: date, rows_per_day: int) -> None:
        self._rng = rng
        self._inbox = inbox
        self._books = books
        self._start = start
        self._lines_per_day = min(rows_per_day // 2, 50 + rows_per_day // 20)
        self._next_invoice = FIRST_INVOICE
        self._popularity = rng.lognormal(0, 1, STOCK_COUNT)
        # Prices are in thousandths of a pound, and a few of them use the third decimal.
        self._price = 50 * (1 + rng.lognormal(4, 0.6, STOCK_COUNT).astype(np.int64))
        self._price[::15] += 3
        self._appetite = rng.lognormal(0, 1, 10 + 4 * self._lines_per_day)
        self._country = draw(rng, list(COUNTRIES.values()), len(self._appetite))

    def trade(self, day: date) -> None:
        rng = self._rng
        count = lines_on(rng, day, self._lines_per_day)
        invoice = np.sort(rng.integers(1 + count // LINES_PER_INVOICE, size=count))
        invoice -= invoice[0]
        stock = draw(rng, self._popularity, count)
        quantity = np.array(list(QUANTITIES))[draw(rng, list(QUANTITIES.values()), count)]
        is_return = rng.random(invoice[-1] + 1) < RETURN_SHARE
        quantity[is_return[invoice]] *= -1

        # A line that is entered twice is sold twice: the feed has no key.
        lines = np.repeat(np.arange(count), 1 + (rng.random(count) < DUPLICATE_SHARE))
        invoice, stock, quantity = invoice[lines], stock[lines], quantity[lines]
        invoices = self._invoices(day, len(is_return)).take(invoice)
        rows = {
            "InvoiceNo": text.join(pc.if_else(quantity < 0, "C", ""), invoices["number"]),
            "StockCode": text.digits(FIRST_STOCK_CODE + stock),
            "Description": text.blank(_descriptions(stock), rng.random(count)[lines] < 0.003),
            "Quantity": text.digits(quantity),
            "InvoiceDate": invoices["time"],
            "UnitPrice": pc.replace_substring_regex(text.money(self._price[stock], places=3), "0$", ""),
            "CustomerID": invoices["customer"],
            "Country": invoices["country"],
        }
        self._inbox.deliver("web_orders", day, rows)
        self._books.post_web(day, int(quantity @ self._price[stock]))

    def _invoices(self, day: date, count: int) -> pa.Table:
        customers = draw(self._rng, self._appetite, count)
        is_guest = self._rng.random(count) < GUEST_SHARE
        if day.weekday() == 0:
            customers[0], is_guest[0] = MOVER, False
        self._country[MOVER] = int((day - self._start).days >= MOVING_DAY)
        numbers = self._next_invoice + np.arange(count)
        self._next_invoice += count
        return pa.table(
            {
                "number": text.digits(numbers),
                "time": text.timestamps(trading_times(self._rng, day, count) // 60 * 60),
                "customer": text.blank(text.join(text.digits(FIRST_CUSTOMER + customers), ".0"), is_guest),
                "country": text.pick(list(COUNTRIES), self._country[customers]),
            }
        )


def _descriptions(stock: Integers) -> pa.Array:
    """Some hold a comma, and so are quoted."""
    names = pc.utf8_upper(product_names(stock))
    return pc.if_else(stock % 20 == 7, text.join('"', names, ', BOXED"'), names)
