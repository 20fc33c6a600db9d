"""The baseline: the job as one hand-written DuckDB script. Usage: baseline.py INBOX FOLDER"""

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

create table accepted as
select * exclude (reasons) from checked where reasons is null
qualify row_number() over (partition by transaction_id order by last_updated_at desc) = 1;
"""


def main(inbox: Path, folder: Path) -> None:
    [file], [stores] = (inbox / "transactions").iterdir(), (inbox / "stores").iterdir()
    with duckdb.connect(folder / "result.duckdb") as connection:
        connection.execute(f"create temporary macro batch_date() as date '{file.stem[-10:]}'")
        connection.execute(f"create temporary table stores as from read_csv('{stores}')")
        # try_cast straight over read_csv raises in DuckDB 2.0.1, so the text is stored first.
        connection.execute(f"create temporary table delivered as from read_csv('{file}', all_varchar = true)")
        connection.execute(JOB)
        totals = "select count(*), (select count(*) from rejects), sum(amount) from accepted"
        [(accepted, rejected, total)] = connection.execute(totals).fetchall()
    print(json.dumps({"accepted": accepted, "rejected": rejected, "total": str(total)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
