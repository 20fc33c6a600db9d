"""Great Expectations on pandas. Usage: with_great_expectations.py INBOX FOLDER

Validates the parsed file against a suite, in the COMPLETE result format, which lists the failing rows.
Great Expectations only reports, so pandas parses, splits off the rejects, keeps the latest row per key and
writes Parquet. It works in memory. It leaves out a copy of the accepted rows' text, the warnings, any check
of the file as a whole, Data Docs, and merging with earlier files.
"""

import json
import os
import sys
from pathlib import Path

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

REQUIRED = ["transaction_id", "store_id", "product_id", "ts", "quantity", "amount", "currency", "last_updated_at"]


def broken_rules(rows: pd.DataFrame, store_ids: list[str], day: pd.Timestamp) -> pd.Series:
    """The names of the rules that each failing row broke, by its index."""
    earliest, too_late = ((day + pd.Timedelta(days=days)).to_pydatetime() for days in (-3, 4))
    expectations = [
        *(gxe.ExpectColumnValuesToNotBeNull(column=column) for column in REQUIRED),
        gxe.ExpectColumnValuesToBeInSet(column="store_id", value_set=store_ids),
        gxe.ExpectColumnValuesToBeInSet(column="currency", value_set=["USD", "EUR", "GBP"]),
        gxe.ExpectColumnValuesToBeBetween(column="ts", min_value=earliest, max_value=too_late, strict_max=True),
        gxe.ExpectColumnValuesToBeBetween(column="amount", min_value=0, max_value=10_000, strict_min=True),
    ]
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("inbox").add_dataframe_asset("transactions")
    batch = asset.add_batch_definition_whole_dataframe("file").get_batch({"dataframe": rows})
    suite = gx.ExpectationSuite("transactions", expectations)
    validation = batch.validate(suite, result_format={"result_format": "COMPLETE"})

    reasons: dict[int, list[str]] = {}
    for outcome in validation.results:
        rule = f"{outcome.expectation_config.kwargs['column']}: {outcome.expectation_config.type}"
        for index in outcome.result["unexpected_index_list"]:
            reasons.setdefault(index, []).append(rule)
    return pd.Series(reasons)


def main(inbox: Path, folder: Path) -> None:
    [file], [stores] = (inbox / "transactions").iterdir(), (inbox / "stores").iterdir()
    text = pd.read_csv(file, engine="pyarrow", dtype_backend="pyarrow").astype({"store_id": "str", "currency": "str"})
    rows = text.assign(
        **{name: pd.to_datetime(text[name], format="ISO8601", errors="coerce") for name in ("ts", "last_updated_at")},
        **{name: pd.to_numeric(text[name], errors="coerce").astype(float) for name in ("quantity", "amount")},
    )
    reasons = broken_rules(rows, pd.read_csv(stores)["store_id"].tolist(), pd.Timestamp(file.stem[-10:]))

    text.loc[reasons.index].assign(reasons=reasons).to_parquet(folder / "rejects.parquet")
    accepted = rows.drop(reasons.index).sort_values("last_updated_at").drop_duplicates("transaction_id", keep="last")
    accepted.to_parquet(folder / "accepted.parquet", index=False)
    cents = int((accepted["amount"] * 100).round().astype("int64").sum())
    total = f"{cents // 100}.{cents % 100:02}"
    print(json.dumps({"accepted": len(accepted), "rejected": len(reasons), "total": total}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
