"""What differs between DuckDB and Trino."""
