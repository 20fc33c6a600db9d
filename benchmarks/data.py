"""Seeded till lines for the benchmarks: 1% break one rule each, and 1% repeat an earlier id."""

from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

FIRST_DAY = date(2024, 1, 1)
STORES, PRODUCTS, CUSTOMERS = 200, 5_000, 100_000
CHUNK = 1_000_000

DIMENSIONS = {
    "stores": f"""
        select 'S' || n as store_id, 'Store ' || n as name, 'Region ' || n % 5 as region,
            ['US', 'DE', 'GB'][n % 3 + 1] as country, ['USD', 'EUR', 'GBP'][n % 3 + 1] as currency
        from range({STORES}) as ids (n)
    """,
    "products": f"""
        select 'P' || n as product_id, 'Product ' || n as name, 'Category ' || n % 20 as category,
            n % 90 + 1 as list_price
        from range({PRODUCTS}) as ids (n)
    """,
    "customers": f"""
        select 'C' || n as customer_id, md5(cast(n as varchar)) as name, 'c' || n || '@example.com' as email,
            'GB' as country, date '1950-01-01' + cast(n % 18000 as integer) as birth_date, 'regular' as segment
        from range({CUSTOMERS}) as ids (n)
    """,
}

# `draw` is below 1000: 0 to 9 are the faults, and 10 to 19 the repeats, which are corrections and so win.
LINES = """
    select
        if($random_ids, md5(id)::uuid::varchar, id) as transaction_id,
        case when draw in (0, 1) then 'S-unknown' else 'S' || store end as store_id,
        'P' || product as product_id,
        case when customer % 4 > 0 then 'C' || customer end as customer_id,
        case when draw = 2 then '31/02/2024 10:00' else cast(if(draw = 3, ts - interval 30 day, ts) as varchar) end
            as ts,
        case when draw = 4 then 'two' else cast(cents % 5 + 1 as varchar) end as quantity,
        case draw when 5 then '-5.00' when 6 then '10000.01' when 7 then null else cast(cents * 0.01 as varchar) end
            as amount,
        case when draw in (8, 9) then 'XXX' else ['USD', 'EUR', 'GBP'][store % 3 + 1] end as currency,
        case when cents % 100 > 0 then ['till', 'kiosk', 'mobile'][product % 3 + 1] end as source,
        case when draw between 10 and 19 then midnight + to_days(1) + to_microseconds(n) else ts end as last_updated_at
    from (
        select *, $day::timestamp as midnight, $day::timestamp + to_seconds(second) as ts,
            'T' || lpad(cast(case when draw between 10 and 19 then earlier else n end as varchar), 10, '0') as id
        from drawn
    )
"""


def write_dimensions(inbox: Path) -> None:
    for feed, query in DIMENSIONS.items():
        (inbox / feed).mkdir(parents=True, exist_ok=True)
        versions = f"select *, timestamp '2023-01-01' as updated_at from ({query})"
        duckdb.execute(f"copy ({versions}) to $file", {"file": str(inbox / feed / f"{feed}_{FIRST_DAY}.csv")})


def write_day(inbox: Path, day_number: int, rows: int, first_day: date = FIRST_DAY, random_ids: bool = False) -> Path:
    """Days of up to 3M rows have ids of their own, which rise over time unless they are random."""
    day, first_id = first_day + timedelta(days=day_number), day_number * 3_000_000
    file = inbox / "transactions" / f"transactions_{day}.csv"
    file.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng([1, day_number])

    def draw(start: int) -> pa.RecordBatch:
        n = np.arange(start, min(start + CHUNK, rows))
        limits = {"draw": 1000, "store": STORES, "product": PRODUCTS, "customer": CUSTOMERS}
        columns = {name: rng.integers(limit, size=len(n)) for name, limit in limits.items()}
        columns |= {"n": first_id + n, "earlier": first_id + rng.integers(n + 1), "second": n * 86_400 // rows}
        return pa.record_batch(columns | {"cents": rng.lognormal(7.5, 0.8, len(n)).astype(int) % 999_999 + 1})

    drawn = pa.Table.from_batches(draw(start) for start in range(0, rows, CHUNK))
    with duckdb.connect() as connection:
        connection.register("drawn", drawn)
        connection.execute(f"copy ({LINES}) to $file", {"day": day, "random_ids": random_ids, "file": str(file)})
    return file
