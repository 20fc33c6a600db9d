weir:
  target: duckdb
  outputs:
    duckdb: &duckdb
      type: duckdb
      path: "{{ env_var('WEIR_HOME', 'sample') }}/warehouse.duckdb"
      threads: 2
      plugins:
        - module: weir.plugin
      settings:
        TimeZone: UTC
      config_options:
        autoinstall_known_extensions: false
        # Work beyond this spills to disk.
        memory_limit: "{{ env_var('WEIR_MEMORY_LIMIT', '2GB') }}"
        # A row's place in its file is a column. Keeping it in storage too would cost a copy.
        preserve_insertion_order: false
    # For sqlfluff, which would otherwise take the warehouse's lock.
    lint:
      <<: *duckdb
      path: ":memory:"
    # weir run --target trino. See docs/trino.md.
    trino:
      type: trino
      host: "{{ env_var('WEIR_TRINO_HOST', '127.0.0.1') }}"
      port: "{{ env_var('WEIR_TRINO_PORT', '8080') | int }}"
      user: "{{ env_var('WEIR_TRINO_USER', 'weir') }}"
      # none, ldap (a password), jwt, certificate or oauth. All but the first use TLS.
      method: "{{ env_var('WEIR_TRINO_METHOD', 'none') }}"
      password: "{{ env_var('DBT_ENV_SECRET_TRINO_PASSWORD', '') }}"
      jwt_token: "{{ env_var('DBT_ENV_SECRET_TRINO_TOKEN', '') }}"
      client_certificate: "{{ env_var('WEIR_TRINO_CLIENT_CERT', '') }}"
      client_private_key: "{{ env_var('WEIR_TRINO_CLIENT_KEY', '') }}"
      http_scheme: "{{ env_var('WEIR_TRINO_SCHEME', 'http') }}"
      cert: "{{ env_var('WEIR_TRINO_CA', '') or (true | as_bool) }}"
      database: "{{ env_var('WEIR_TRINO_CATALOG', 'lake') }}"
      schema: main
      timezone: UTC
      threads: "{{ env_var('WEIR_TRINO_THREADS', '4') | int }}"
      weir_home: "{{ env_var('WEIR_HOME', 'sample') }}"
      # Where raw Parquet goes: a folder or a URI that every Trino node reads. The default is in weir_home.
      weir_raw_location: "{{ env_var('WEIR_RAW_LOCATION', '') }}"
