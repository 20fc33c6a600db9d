"""The store for DuckDB: Parquet files in each release's folder, and `marts.duckdb`."""
