"""The baseline: the job as one hand-written DuckDB script. Usage: baseline.py INBOX FOLDER

Types and checks the file in one pass, and stores the latest row per key and the rejects, with reasons.
It leaves out a copy of the delivered text, the warnings, any check of the file as a whole, an audit, and
merging with earlier files. Its casts are DuckDB's own, which round 1.005 to 1.01 without a word.
"""

import json
import sys
from pathlib import Path

import duckdb

JOB = """
create temporary table checked as
with typed as (
    select
        transaction_id, store_id, product_id, customer_id,
        try_cast(ts as timestamp) as ts,
        try_cast(quantity as integer) as quantity,
        try_cast(amount as decimal(12, 2)) as amount,
        currency, source,
        try_cast(last_updated_at as timestamp) as last_updated_at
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
from typed;

create table rejects as select * from checked where reasons is not null;

-- Few ids repeat, so only those are sorted. Two ids with one hash are still told apart by the window.
create table accepted as
with valid as not materialized (select rowid as position, * exclude (reasons) from checked where reasons is null),
repeated as (select hash(transaction_id) from valid group by all having count(*) > 1),
replaced as (
    select position from valid where hash(transaction_id) in (from repeated)
    qualify row_number() over (partition by transaction_id order by last_updated_at desc) > 1
)
select * exclude (position) from valid anti join replaced using (position);
"""
# With type_pushdown, try_cast over read_csv raises on a bad value in DuckDB 2.0.1.
SETTINGS = "set disabled_optimizers = 'type_pushdown'; set preserve_insertion_order = false"


def main(inbox: Path, folder: Path) -> None:
    [file], [stores] = (inbox / "transactions").iterdir(), (inbox / "stores").iterdir()
    with duckdb.connect(folder / "result.duckdb") as connection:
        connection.execute(SETTINGS)
        connection.execute(f"create temporary macro batch_date() as date '{file.stem[-10:]}'")
        connection.execute(f"create temporary table stores as from read_csv('{stores}')")
        connection.execute(f"create temporary view delivered as from read_csv('{file}', all_varchar = true)")
        connection.execute(JOB)
        totals = "select count(*), (select count(*) from rejects), sum(amount) from accepted"
        [(accepted, rejected, total)] = connection.execute(totals).fetchall()
    print(json.dumps({"accepted": accepted, "rejected": rejected, "total": str(total)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
