"""The chain's stores. Now and then one is moved to another region of its country."""

import numpy as np
from numpy.random import Generator

from weir.scaffold.sample import text
from weir.scaffold.sample.draws import draw, weekly_changes
from weir.scaffold.sample.text import Columns

COUNTRIES = ("US", "GB", "DE", "FR", "NL")
CURRENCIES = ("USD", "GBP", "EUR", "EUR", "EUR")
SHARES_OF_STORES = (40, 25, 15, 12, 8)
PRICE_PERCENTS = (100, 80, 92, 95, 93)
"""Each country's prices, as a percentage of the list price."""
STORE_COUNT = 200
STORE_IDS = text.join("S", text.digits(np.arange(STORE_COUNT) + 1, 3))
REGIONS = ("North", "East", "South", "West")
TOWN_STARTS = ("Alder", "Bram", "Cinder", "Dun", "Elm", "Fen", "Gorse", "Hazel", "Ivy", "Juni")
TOWN_ENDS = ("wick", "mere", "holt", "combe", "stead")
SITES = ("Market", "Quay", "Station", "Park")


class Stores:
    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        country = draw(rng, SHARES_OF_STORES, STORE_COUNT)
        self.country, self.currency = text.pick(COUNTRIES, country), text.pick(CURRENCIES, country)
        self.price_percent = np.array(PRICE_PERCENTS)[country]
        self._region = rng.integers(len(REGIONS), size=STORE_COUNT)
        self.size = rng.lognormal(0, 0.5, STORE_COUNT)

    def extract(self, week: int) -> Columns:
        """Every store in week 0; after that, the ones that changed."""
        stores = np.arange(STORE_COUNT)
        if week:
            stores, steps = weekly_changes(self._rng, week, STORE_COUNT, share=0.01)
            self._region[stores] += steps
        town = text.join(text.pick(TOWN_STARTS, stores), text.pick(TOWN_ENDS, stores // len(TOWN_STARTS)))
        site = text.pick(SITES, stores // (len(TOWN_STARTS) * len(TOWN_ENDS)))
        return {
            "store_id": STORE_IDS.take(stores),
            "name": text.join(town, " ", site),
            "region": text.join(self.country.take(stores), " ", text.pick(REGIONS, self._region[stores])),
            "country": self.country.take(stores),
            "currency": self.currency.take(stores),
        }
