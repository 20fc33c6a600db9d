"""The catalogue. Each week a few prices move and a few products are launched."""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from weir.scaffold.sample import text
from weir.scaffold.sample.draws import weekly_changes
from weir.scaffold.sample.text import Columns, Integers

FIRST_RANGE = 300
WEEKLY_LAUNCHES = 2
PRICE_STEP = 50
GOODS = {
    "Kitchen": ("Teapot", "Skillet", "Mug", "Whisk"),
    "Home": ("Lamp", "Cushion", "Vase", "Clock"),
    "Garden": ("Trowel", "Planter", "Lantern", "Sieve"),
    "Stationery": ("Notebook", "Pen", "Diary", "Folder"),
    "Toys": ("Kite", "Puzzle", "Rattle", "Yo-yo"),
}
ITEMS = [item for items in GOODS.values() for item in items]
CATEGORIES = [category for category, items in GOODS.items() for _ in items]
COLOURS = ("Amber", "Slate", "Moss", "Coral", "Ivory", "Indigo", "Rust", "Plum", "Sand")
STYLES = ("Classic", "Compact", "Deluxe", "Everyday", "Heritage", "Studio", "Travel")


def product_ids(products: Integers) -> pa.Array:
    return text.join("P", text.digits(products + 1, 4))


def product_names(products: Integers) -> pa.Array:
    """The word lists have coprime lengths, so a name is slow to come round again."""
    return text.join(*(text.pick(words, products) for words in (STYLES, COLOURS, ITEMS)), separator=" ")


class Products:
    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        self.cents: Integers = np.empty(0, np.int64)
        self.popularity = np.empty(0)

    def extract(self, week: int) -> Columns:
        """Every product in week 0; after that, the repriced and the new."""
        products = np.append(self._reprice(week), self._launch(WEEKLY_LAUNCHES)) if week else self._launch(FIRST_RANGE)
        return {
            "product_id": product_ids(products),
            "name": product_names(products),
            "category": text.pick(CATEGORIES, products),
            "list_price": text.money(self.cents[products]),
        }

    def _launch(self, count: int) -> Integers:
        first = len(self.cents)
        dollars = self._rng.lognormal(2.4, 0.6, count).clip(2, 200).astype(np.int64)
        self.cents = np.append(self.cents, dollars * 100 + 99)
        self.popularity = np.append(self.popularity, self._rng.lognormal(0, 1, count))
        return np.arange(first, first + count)

    def _reprice(self, week: int) -> Integers:
        changed, steps = weekly_changes(self._rng, week, len(self.cents), share=0.02)
        # A price with no room left to fall goes up instead.
        self.cents[changed] += PRICE_STEP * np.where(self.cents[changed] > 2 * PRICE_STEP, steps, 1)
        return changed
