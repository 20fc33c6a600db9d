"""Keep exact totals of the accepted sales, and close each month with the store reports and the ledger."""

from collections import Counter, defaultdict
from datetime import date

import numpy as np
import pyarrow as pa

from weir.scaffold.sample import text
from weir.scaffold.sample.inbox import Inbox
from weir.scaffold.sample.stores import STORE_COUNT, Stores, store_ids
from weir.scaffold.sample.text import Integers


class Books:
    """Months are named YYYY-MM, and money is in integers throughout."""

    def __init__(self, stores: Stores, inbox: Inbox) -> None:
        self._inbox = inbox
        self._currency = np.array(stores.currencies(np.arange(STORE_COUNT)).to_pylist())
        self._till_cents: defaultdict[str, Integers] = defaultdict(lambda: np.zeros(STORE_COUNT, np.int64))
        self._web_thousandths: Counter[str] = Counter()

    def post_tills(self, sold_at: Integers, stores: Integers, cents: Integers) -> None:
        months = sold_at.astype("datetime64[s]").astype("datetime64[M]")
        for month in np.unique(months):
            within = months == month
            np.add.at(self._till_cents[str(month)], stores[within], cents[within])

    def post_web(self, day: date, thousandths: int) -> None:
        self._web_thousandths[f"{day:%Y-%m}"] += thousandths

    def close(self, day: date, month: str, *, lose_a_report: bool) -> str | None:
        """Deliver the month's two files. Returns the id of the store whose report was lost, if one was."""
        cents = self._till_cents.pop(month)
        reported = np.ones(STORE_COUNT, np.bool_)
        reported[cents.argmax()] = not lose_a_report
        reports = {
            "store_id": store_ids(np.flatnonzero(reported)),
            "month": pa.repeat(month, reported.sum()),
            "sales": text.money(cents[reported]),
        }
        self._inbox.deliver("monthly_sales", day, pa.table(reports))

        entries = [
            (account, currency, int(amounts[self._currency == currency].sum()))
            for account, amounts in (("stores", cents * reported), ("pos", cents))
            for currency in np.unique(self._currency).tolist()
        ]
        entries.append(("web", "GBP", _to_cents(self._web_thousandths.pop(month))))
        accounts, currencies, totals = zip(*entries, strict=True)
        ledger = {
            "month": pa.repeat(month, len(entries)),
            "account": accounts,
            "currency": currencies,
            "amount": text.money(np.array(totals)),
        }
        self._inbox.deliver("ledger", day, pa.table(ledger))
        return store_ids(np.flatnonzero(~reported))[0].as_py() if lose_a_report else None


def _to_cents(thousandths: int) -> int:
    """Round half away from zero, as SQL does."""
    cents = (abs(thousandths) + 5) // 10
    return cents if thousandths >= 0 else -cents
