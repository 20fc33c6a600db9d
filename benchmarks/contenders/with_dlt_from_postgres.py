"""dlt copies the table `orders` into DuckDB. Usage: with_dlt_from_postgres.py FOLDER, with the URL in SHOP_DB.

Takes dlt's fastest path: ConnectorX reads Arrow, which replaces the table by way of Parquet. It checks no rule
and no key, and keeps no history.
"""

import os
import sys
from pathlib import Path

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
from dlt.sources.sql_database import sql_table


def main(folder: Path) -> None:
    url = os.environ["SHOP_DB"]
    engine_url = url.replace("postgresql://", "postgresql+psycopg://")
    orders = sql_table(engine_url, "orders", backend="connectorx", backend_kwargs={"conn": url})
    destination = dlt.destinations.duckdb(str(folder / "result.duckdb"))
    pipeline = dlt.pipeline("bench", pipelines_dir=str(folder), destination=destination, dataset_name="shop")
    pipeline.run(orders, write_disposition="replace", loader_file_format="parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
