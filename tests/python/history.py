"""Random histories of three retail feeds, and what the marts must then hold, worked out without weir."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal

HEADERS = {
    "stores": "store_id,name,region,country,currency,updated_at",
    "products": "product_id,name,category,list_price,updated_at",
    "transactions": "transaction_id,store_id,product_id,customer_id,ts,quantity,amount,currency,source,last_updated_at",
}
START = datetime(2024, 1, 25)
REJECT_RATIO = 0.6


class History:
    """The sender's side: every version of every file, the discards, and the rules in force."""

    def __init__(self, rng):
        self.rng = rng
        self.versions = defaultdict(list)
        self.discarded = set()
        self.limit, self.window = 10_000, 3
        self.fee, self.factor, self.ceiling = 0, 1, 1000
        """What a seed, a macro and a singular test say."""

    def random_event(self):
        """(path, rows) is a delivery, (path, None) a discard and (None, None) an edit of the code."""
        rng = self.rng
        kind = rng.choice(["new"] * 8 + ["correct"] * 5 + ["duplicate", "revert", "discard"] * 2 + ["rule"] * 2)
        if kind == "rule":
            return None, None
        feed = rng.choice(["stores", "products", "transactions", "transactions"])
        path, known = self.new_path(feed), [path for path in self.versions if path.startswith(feed)]
        if kind == "new" or not known:
            return path, self.random_rows(path)
        old = rng.choice(known)
        if kind == "discard":
            return old, None
        if kind == "correct":
            return old, tuple(row for row in self.versions[old][-1] if rng.random() < 0.5) + self.random_rows(old)
        return path if kind == "duplicate" else old, rng.choice(self.versions[old])

    def send(self, path, rows):
        self.versions[path].append(rows)

    def edit_rules(self):
        choices = {
            "limit": [60, 90, 10_000],
            "window": [1, 3, 30],
            "fee": range(9),
            "factor": range(9),
            "ceiling": [50, 1000],
        }
        name = self.rng.choice(list(choices))
        setattr(self, name, self.rng.choice(choices[name]))

    def new_path(self, feed):
        return f"{feed}/{feed}_{(START + timedelta(days=self.rng.randrange(14))).date()}.csv"

    def random_rows(self, path):
        rng, day = self.rng, datetime.fromisoformat(path[-14:-4])

        def row():
            changed_at = START + timedelta(days=rng.choice([0, 3, 6, 9]), hours=12)
            if path.startswith("stores"):
                region, country = rng.choice(["North", "South", "East"]), rng.choice(["GB"] * 9 + ["Britain"])
                return (f"s{rng.randrange(3)}", "Shop", region, country, "GBP", changed_at)
            if path.startswith("products"):
                return (f"p{rng.randrange(3)}", "Thing", f"c{rng.randrange(9)}", rng.randrange(-1, 9), changed_at)
            sold_at = day - timedelta(days=rng.choice([0, 0, 0, 1, 2, 5])) + timedelta(hours=rng.choice([11, 12, 13]))
            sale, amount = f"t{rng.randrange(25)}", Decimal(rng.randrange(-500, 10_000)) / 100
            store, product = f"s{rng.randrange(3)}", f"p{rng.randrange(4)}"
            return (sale, store, product, "", sold_at, 1, amount, "GBP", "till", changed_at)

        return tuple(row() for _ in range(rng.randint(2, 7)))

    def standing(self):
        """The last version of each file that was not discarded."""
        kept = {
            path: [rows for rows in sent if (path, rows) not in self.discarded] for path, sent in self.versions.items()
        }
        return {path: sent[-1] for path, sent in sorted(kept.items()) if sent}


def as_text(path, rows):
    lines = [HEADERS[path.partition("/")[0]], *(",".join(map(str, row)) for row in rows)]
    return "\n".join(lines) + "\n"


class Oracle:
    def __init__(self, history):
        self.files, self.held, self.quarantined = history.standing(), [], set()
        stores = self.latest("stores", lambda row, _: len(row[3]) == 2, lambda row: (row[0], row[5]))
        products = self.latest("products", lambda row, _: row[3] >= 0, lambda row: (row[0], row[4]))

        def is_valid(row, batch_date):
            is_near = abs((row[4].date() - batch_date).days) <= history.window
            return is_near and 0 < row[6] <= history.limit and row[1] in {store[0] for store in stores}

        sales = self.latest("transactions", is_valid, lambda row: row[0], latest_by=lambda row: row[9])
        self.stores = sorted((row[0], row[5], row[2]) for row in stores)
        self.sales = sorted(
            (row[0], row[4].date(), row[6], version_at(stores, row[1], row[4]), version_at(products, row[2], row[4]))
            for row in sales
        )
        categories = {row[0]: row[2] for row in sorted(products, key=lambda row: row[4])}
        self.charged = sorted(
            (row[0], row[4].date(), row[6] * history.factor + history.fee, categories.get(row[2])) for row in sales
        )
        self.is_too_large = any(row[6] > history.ceiling for row in sales)

    def latest(self, feed, is_valid, key, latest_by=lambda row: 0):
        candidates = []
        for path, rows in self.files.items():
            if not path.startswith(feed):
                continue
            bad = {number for number, row in enumerate(rows, 1) if not is_valid(row, date.fromisoformat(path[-14:-4]))}
            self.quarantined |= {(path, number) for number in bad}
            if len(bad) / len(rows) > REJECT_RATIO:
                self.held.append(path)
            else:
                candidates += [row for number, row in enumerate(rows, 1) if number not in bad]
        return list({key(row): row for row in sorted(candidates, key=latest_by)}.values())


def version_at(versions, member, time):
    """The region or category at that time. A member's first version covers all before it."""
    history = sorted((row for row in versions if row[0] == member), key=lambda row: row[-1])
    valid = [row for row in history if row[-1] <= time] or history[:1]
    return valid[-1][2] if valid else None
