"""The loyalty scheme. Loyal members shop often and stay for years; casual ones lapse within months."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from weir.scaffold.sample import text
from weir.scaffold.sample.draws import draw, weekly_changes
from weir.scaffold.sample.stores import Stores
from weir.scaffold.sample.text import DAY, Columns, Integers, midnight

LOYAL_DAYS, CASUAL_DAYS = 900, 90
LOYAL_SHARE_OF_JOINERS = 0.1
# Starting at the mix that joining and lapsing tend to keeps the scheme steady from the first day.
AVERAGE_DAYS = LOYAL_SHARE_OF_JOINERS * LOYAL_DAYS + (1 - LOYAL_SHARE_OF_JOINERS) * CASUAL_DAYS
LOYAL_SHARE_OF_FOUNDERS = LOYAL_SHARE_OF_JOINERS * LOYAL_DAYS / AVERAGE_DAYS
LAPSED_APPETITE = 0.001

SEGMENTS = ("bronze", "silver", "gold")
GIVEN_NAMES = ("Avel", "Brisa", "Corin", "Delwy", "Eska", "Faro", "Gwyl", "Hesper", "Ilo", "Jorun", "Kesi")
SURNAME_STARTS = ("Ander", "Brack", "Calder", "Drum", "Eller", "Farn", "Grist", "Holl", "Ister")
SURNAME_ENDS = ("vane", "quill", "thorn", "marsh", "loft", "wend", "sedge")

MEMBER = np.dtype([("store", "i8"), ("segment", "i8"), ("born", "i8"), ("lapses", "i8"), ("appetite", "f8")])


def customer_ids(customers: Integers) -> pa.Array:
    return text.join("C", text.digits(customers + 1, 5))


class Customers:
    def __init__(self, rng: Generator, stores: Stores, rows_per_day: int) -> None:
        self._rng = rng
        self._stores = stores
        self._founders = min(max(10 * rows_per_day, 20), 1_000_000)
        self._members = np.empty(0, MEMBER)

    def shoppers(self, day: date, count: int) -> tuple[Integers, Integers]:
        """Who buys on this day, and in which store."""
        active = self._members["lapses"] > midnight(day)
        customers = draw(self._rng, self._members["appetite"] * np.where(active, 1, LAPSED_APPETITE), count)
        return customers, self._members["store"][customers]

    def extract(self, day: date, week: int) -> Columns:
        """Every member in week 0; after that, the regraded and the new."""
        if week:
            regraded, steps = weekly_changes(self._rng, week, len(self._members), share=0.005)
            self._members["segment"][regraded] += steps
            joiners = max(1, round(7 * self._founders / AVERAGE_DAYS))
            customers = np.append(regraded, self._enrol(day, joiners, LOYAL_SHARE_OF_JOINERS))
        else:
            customers = self._enrol(day, self._founders, LOYAL_SHARE_OF_FOUNDERS)
        members = self._members[customers]
        given_name = text.pick(GIVEN_NAMES, customers)
        surname = text.join(text.pick(SURNAME_STARTS, customers), text.pick(SURNAME_ENDS, customers))
        email = pc.utf8_lower(text.join(given_name, text.digits(customers + 1), "@example.com"))
        return {
            "customer_id": customer_ids(customers),
            "name": text.join(given_name, " ", surname),
            "email": text.blank(email, customers % 25 == 24),
            "country": self._stores.country.take(members["store"]),
            "birth_date": pc.utf8_slice_codeunits(text.timestamps(members["born"]), 0, len("YYYY-MM-DD")),
            "segment": text.pick(SEGMENTS, members["segment"]),
        }

    def _enrol(self, day: date, count: int, loyal_share: float) -> Integers:
        rng, first = self._rng, len(self._members)
        loyal = rng.random(count) < loyal_share
        new = np.empty(count, MEMBER)
        new["store"] = draw(rng, self._stores.size, count)
        new["segment"] = loyal + rng.integers(2, size=count)
        new["born"] = midnight(day) - rng.integers(19 * 365, 80 * 365, count) * DAY
        new["lapses"] = midnight(day) + rng.exponential(np.where(loyal, LOYAL_DAYS, CASUAL_DAYS)) * DAY
        new["appetite"] = rng.lognormal(np.where(loyal, 1, 0), 0.7)
        self._members = np.append(self._members, new)
        return np.arange(first, first + count)
