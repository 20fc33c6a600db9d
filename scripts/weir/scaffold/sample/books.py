"""Keep exact totals of the accepted sales, and close each month with the store reports and the ledger."""

from collections import Counter, defaultdict
from datetime import date

import numpy as np
import pyarrow as pa

from weir.scaffold.sample import text
from weir.scaffold.sample.inbox import Inbox
from weir.scaffold.sample.stores import STORE_COUNT, STORE_IDS, Stores
from weir.scaffold.sample.text import Integers


class Books:
    """Months are named YYYY-MM, and money is in integers throughout."""

    def __init__(self, stores: Stores, inbox: Inbox) -> None:
        self._inbox = inbox
        self._currency = np.array(stores.currency.to_pylist())
        self._till_cents: defaultdict[str, Integers] = defaultdict(lambda: np.zeros(STORE_COUNT, np.int64))
        self._web_thousandths: Counter[str] = Counter()
        self.missing_report: tuple[str, str] | None = None

    def post_tills(self, sold_at: Integers, stores: Integers, cents: Integers) -> None:
        months = sold_at.astype("datetime64[s]").astype("datetime64[M]")
        for month in np.unique(months):
            within = months == month
            np.add.at(self._till_cents[str(month)], stores[within], cents[within])

    def post_web(self, day: date, thousandths: int) -> None:
        self._web_thousandths[f"{day:%Y-%m}"] += thousandths

    def close(self, day: date, month: str, *, lose_a_report: bool) -> None:
        """Deliver the month's two files. A lost report is that of the store that sold most."""
        cents = self._till_cents.pop(month)
        reported = np.ones(STORE_COUNT, np.bool_)
        if lose_a_report:
            reported[cents.argmax()] = False
            self.missing_report = STORE_IDS[cents.argmax()].as_py(), month
        reports = {"store_id": STORE_IDS, "month": pa.repeat(month, STORE_COUNT), "sales": text.money(cents)}
        self._inbox.deliver("monthly_sales", day, {name: values.filter(reported) for name, values in reports.items()})

        entries = [
            (month, account, currency, int(amounts[self._currency == currency].sum()))
            for account, amounts in (("stores", cents * reported), ("pos", cents))
            for currency in np.unique(self._currency).tolist()
        ]
        entries.append((month, "web", "GBP", _to_cents(self._web_thousandths.pop(month))))
        months, accounts, currencies, totals = map(np.array, zip(*entries, strict=True))
        ledger = {"month": months, "account": accounts, "currency": currencies, "amount": text.money(totals)}
        self._inbox.deliver("ledger", day, ledger)


def _to_cents(thousandths: int) -> int:
    """Round half away from zero, as SQL does."""
    cents = (abs(thousandths) + 5) // 10
    return cents if thousandths >= 0 else -cents
