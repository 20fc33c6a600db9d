"""What a row costs on Trino: `PYTHONPATH=tests/python python tests/trino/measure.py [ROWS]`.

One keyed feed of ten columns is landed, screened, deduplicated and published by date. A small day gives the fixed
cost of a build, which is taken from that of a large one.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from cluster import Cluster, free_port
from twins import Twins

from harness import Project, rule

COLUMNS = {
    "id": ("varchar", "not_null", "unique"),
    **dict.fromkeys(["store", "product", "customer", "currency", "source"], "varchar"),
    "quantity": "integer",
    "amount": ("decimal(12,2)", rule("weir.in_range", above=0)),
    **dict.fromkeys(["ts", "updated_at"], "timestamp"),
}
ROWS = """
    select
        '{day}-' || i as id, 's' || hash(i, 1) % 200 as store, 'p' || hash(i, 2) % 5000 as product,
        'c' || hash(i, 3) % 100000 as customer, 'EUR' as currency, 'till' as source, 1 + hash(i, 4) % 9 as quantity,
        cast(hash(i, 5) % 20000 / 100 as decimal(12, 2)) as amount,
        date '{day}' + to_seconds(i % 86400) as ts, ts as updated_at
    from range({rows}) as numbers (i)
"""
MART = """
    {{ weir.incremental_by_date('dt', rows='dated') }} {{ config(meta={'publish': true}) }}
    select * from {{ ref('dated') }} where {{ weir.is_pending('dt') }}
"""


def totals(twins):
    def size(folder):
        return sum(file.stat().st_size for file in folder.rglob("*.parquet"))

    def cpu(node):
        return int(subprocess.run(["ps", "-o", "cputimes=", str(node.pid)], capture_output=True).stdout)

    return {
        "landing CPU seconds": sum(os.times()[2:4]),
        "cluster CPU seconds": sum(map(cpu, twins.cluster.nodes.values())),
        "raw megabytes": size(twins.project.home) / 1e6,
        "Iceberg megabytes": size(twins.cluster.folder / "lake") / 1e6,
    }


def cost_of_day(twins, day, rows):
    file = twins.project.deliver(f"sales/{day}.csv", "")
    duckdb.sql(ROWS.format(day=day, rows=rows)).write_csv(str(file))
    before = totals(twins)
    command = [sys.executable, "-c", "from weir.cli import main; main()", "run", "--target", "trino", "--quiet"]
    environment = os.environ | twins.project.environment | {"WEIR_HOME": "data"}
    subprocess.run(command, cwd=twins.project.root, env=environment, check=True)
    return {name: total - before[name] for name, total in totals(twins).items()}


def measure(folder, cluster, rows):
    twins = Twins(Project.empty(folder), cluster)
    twins.project.add_feed("sales", COLUMNS, key="id", latest_by="updated_at", event_time="ts")
    dated = "{{ config(materialized='view') }} select *, _event_date as dt from {{ ref('stg_sales') }}"
    twins.project.write("models/dated.sql", dated)
    twins.project.write("models/sales.sql", MART)
    cost_of_day(twins, "2024-01-01", 1000)
    small, large = cost_of_day(twins, "2024-01-02", 1000), cost_of_day(twins, "2024-01-03", rows)
    print("rows published:", cluster.rows("select count(*) from published.sales")[0][0])
    for name in large:
        print(f"{name}: {small[name]:.1f} a build, {(large[name] - small[name]) / rows * 1e6:.1f} a million rows")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder, "trino"), free_port()) as cluster:
        measure(Path(folder, "project"), cluster, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
