"""dlt with hand-written rules. Usage: with_dlt.py INBOX FOLDER

Takes dlt's fast path: the resource yields Arrow batches, which go to DuckDB as Parquet. The rules are SQL
over each batch, and dlt's merge keeps the latest row per key, so later files would merge too. It leaves out
a copy of the accepted rows' text, the warnings, and any check of the file as a whole.
"""

import json
import os
import sys
from pathlib import Path

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
import duckdb
import pyarrow.compute as pc

RULES = """
with typed as (
    select * replace (
        try_cast(ts as timestamp) as ts,
        try_cast(quantity as integer) as quantity,
        try_cast(amount as decimal(12, 2)) as amount,
        try_cast(last_updated_at as timestamp) as last_updated_at
    )
    from delivered
)
select *, nullif(concat_ws(
    ',',
    case when transaction_id is null then 'no id' end,
    case when product_id is null then 'no product' end,
    case when store_id is null or store_id not in (select store_id from stores) then 'store' end,
    case when ts is null or abs(cast(ts as date) - batch_date()) > 3 then 'ts' end,
    case when quantity is null then 'quantity' end,
    case when amount is null or amount <= 0 or amount > 10000 then 'amount' end,
    case when currency is null or currency not in ('USD', 'EUR', 'GBP') then 'currency' end,
    case when last_updated_at is null then 'last_updated_at' end
), '') as reasons
from typed
"""
ACCEPTED = dlt.mark.make_hints(
    table_name="accepted",
    write_disposition="merge",
    primary_key="transaction_id",
    columns={"last_updated_at": {"dedup_sort": "desc"}},
)


@dlt.resource
def transactions(file: Path, stores: Path):
    # With type_pushdown, try_cast over read_csv raises on a bad value in DuckDB 2.0.1.
    with duckdb.connect(config={"disabled_optimizers": "type_pushdown"}) as connection:
        connection.execute(f"create view delivered as from read_csv('{file}', all_varchar = true)")
        connection.execute(f"create table stores as from read_csv('{stores}')")
        connection.execute(f"create macro batch_date() as date '{file.stem[-10:]}'")
        for batch in connection.sql(RULES).to_arrow_reader(500_000):
            is_valid = pc.is_null(batch["reasons"])
            valid = batch.filter(is_valid).drop_columns("reasons")
            yield dlt.mark.with_hints(valid, ACCEPTED, create_table_variant=True)
            yield dlt.mark.with_table_name(batch.filter(pc.invert(is_valid)), "rejects")


def main(inbox: Path, folder: Path) -> None:
    [file], [stores] = (inbox / "transactions").iterdir(), (inbox / "stores").iterdir()
    destination = dlt.destinations.duckdb(str(folder / "result.duckdb"))
    pipeline = dlt.pipeline("bench", pipelines_dir=str(folder), destination=destination, dataset_name="sales")
    pipeline.run(transactions(file, stores), loader_file_format="parquet")
    with pipeline.sql_client() as client:
        totals = "select count(*), (select count(*) from rejects), sum(amount) from accepted"
        [(accepted, rejected, total)] = client.execute_sql(totals)
    print(json.dumps({"accepted": accepted, "rejected": rejected, "total": str(total)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
