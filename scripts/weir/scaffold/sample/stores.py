"""The chain's stores. Now and then one is moved to another region of its country."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from weir.scaffold.sample import text
from weir.scaffold.sample.changes import weekly_changes
from weir.scaffold.sample.demand import before_opening, draw
from weir.scaffold.sample.text import Integers


@dataclass(frozen=True)
class Country:
    code: str
    currency: str
    share_of_stores: int
    price_percent: int
    """The local price, as a percentage of the list price."""


COUNTRIES = (
    Country("US", "USD", 40, 100),
    Country("GB", "GBP", 25, 80),
    Country("DE", "EUR", 15, 92),
    Country("FR", "EUR", 12, 95),
    Country("NL", "EUR", 8, 93),
)
STORE_COUNT = 200
REGIONS = ("North", "East", "South", "West")
TOWN_STARTS = ("Alder", "Bram", "Cinder", "Dun", "Elm", "Fen", "Gorse", "Hazel", "Ivy", "Juni")
TOWN_ENDS = ("wick", "mere", "holt", "combe", "stead")
SITES = ("Market", "Quay", "Station", "Park")


def store_ids(stores: Integers) -> pa.Array:
    return text.join("S", text.digits(stores + 1, 3))


class Stores:
    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        self._country = draw(rng, [country.share_of_stores for country in COUNTRIES], STORE_COUNT)
        self._region = rng.integers(len(REGIONS), size=STORE_COUNT)
        self.size = rng.lognormal(0, 0.5, STORE_COUNT)
        self.price_percent = np.array([country.price_percent for country in COUNTRIES])[self._country]

    def countries(self, stores: Integers) -> pa.Array:
        return text.pick([country.code for country in COUNTRIES], self._country[stores])

    def currencies(self, stores: Integers) -> pa.Array:
        return text.pick([country.currency for country in COUNTRIES], self._country[stores])

    def extract(self, day: date, week: int) -> pa.Table:
        """Every store in week 0; after that, the ones that changed."""
        stores = self._change(week) if week else np.arange(STORE_COUNT)
        town = text.join(text.pick(TOWN_STARTS, stores), text.pick(TOWN_ENDS, stores // len(TOWN_STARTS)))
        site = text.pick(SITES, stores // (len(TOWN_STARTS) * len(TOWN_ENDS)))
        return pa.table(
            {
                "store_id": store_ids(stores),
                "name": text.join(town, " ", site),
                "region": text.join(self.countries(stores), " ", text.pick(REGIONS, self._region[stores])),
                "country": self.countries(stores),
                "currency": self.currencies(stores),
                "updated_at": text.timestamps(before_opening(self._rng, day, len(stores))),
            }
        )

    def _change(self, week: int) -> Integers:
        changed, steps = weekly_changes(self._rng, week, STORE_COUNT, share=0.01)
        self._region[changed] += steps
        return changed
