weir:
  target: duckdb
  outputs:
    duckdb: &duckdb
      type: duckdb
      path: "{{ env_var('WEIR_HOME', 'sample') }}/warehouse.duckdb"
      plugins:
        - module: weir.plugin
      settings:
        TimeZone: UTC
      config_options:
        autoinstall_known_extensions: false
        # Work beyond this spills to disk.
        memory_limit: "{{ env_var('WEIR_MEMORY_LIMIT', '3GB') }}"
    # For sqlfluff, which would otherwise take the warehouse's lock.
    lint:
      <<: *duckdb
      path: ":memory:"
