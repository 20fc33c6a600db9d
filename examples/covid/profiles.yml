weir:
  target: duckdb
  outputs:
    duckdb: &duckdb
      type: duckdb
      path: "{{ env_var('WEIR_HOME', 'data') }}/warehouse.duckdb"
      plugins:
        - module: weir.plugin
      settings:
        TimeZone: UTC
      config_options:
        autoinstall_known_extensions: false
    # For sqlfluff, which would otherwise take the warehouse's lock.
    lint:
      <<: *duckdb
      path: ":memory:"
