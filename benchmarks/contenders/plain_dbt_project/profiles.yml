plain:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('DATABASE') }}"
      settings:
        # With type_pushdown, try_cast over read_csv raises on a bad value in DuckDB 2.0.1.
        disabled_optimizers: type_pushdown
