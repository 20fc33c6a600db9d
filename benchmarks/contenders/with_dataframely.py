"""dataframely on Polars. Usage: with_dataframely.py INBOX FOLDER

Parses the file, filters it by a schema, and writes the latest row per key and the rejects, with the rules
that they broke, to Parquet. It works in memory. It leaves out a copy of the delivered text, the warnings,
any check of the file as a whole, an audit, and merging with earlier files.
"""

import json
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import dataframely as dy
import polars as pl


def main(inbox: Path, folder: Path) -> None:
    [file], [stores] = (inbox / "transactions").iterdir(), (inbox / "stores").iterdir()
    midnight = datetime.combine(date.fromisoformat(file.stem[-10:]), datetime.min.time())
    store_ids = pl.read_csv(stores)["store_id"].to_list()

    class Transaction(dy.Schema):
        transaction_id = dy.String()
        store_id = dy.String(check=lambda store: store.is_in(store_ids))
        product_id = dy.String()
        customer_id = dy.String(nullable=True)
        ts = dy.Datetime(min=midnight - timedelta(days=3), max_exclusive=midnight + timedelta(days=4))
        quantity = dy.Int32()
        amount = dy.Decimal(12, 2, min_exclusive=0, max=10_000)
        currency = dy.Enum(["USD", "EUR", "GBP"])
        source = dy.String(nullable=True)
        last_updated_at = dy.Datetime()

    times = pl.col("ts", "last_updated_at").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    delivered = pl.scan_csv(file, infer_schema=False).with_columns(times).collect()
    valid, failures = Transaction.filter(delivered, cast=True)

    repeated = pl.col("transaction_id").is_duplicated()
    parts = valid.with_columns(repeated=repeated)
    winners = parts.filter("repeated").sort("last_updated_at").unique("transaction_id", keep="last")
    accepted = pl.concat([parts.filter(~pl.col("repeated")), winners]).drop("repeated")

    accepted.write_parquet(folder / "accepted.parquet")
    failures.write_parquet(folder / "rejects.parquet")
    print(json.dumps({"accepted": len(accepted), "rejected": len(failures), "total": str(accepted["amount"].sum())}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
