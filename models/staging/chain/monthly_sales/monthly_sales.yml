sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: monthly_sales
        description: Each store's own report of a month's sales.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: monthly_sales_{date}.csv
            key: [store_id, month]
            schedule: {every: month}
            owner: store operations
            contacts: [store-operations@example.com]

models:
  - name: stg_monthly_sales
    description: One row per store and month, as last reported.
    columns:
      - name: store_id
        data_type: varchar
        description: The reporting store.
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('stg_stores'), field: store_id}
      - name: month
        data_type: varchar
        description: The month reported on, as YYYY-MM.
        data_tests:
          - not_null
          - weir.fits_pattern:
              arguments: {pattern: '(19|20)[0-9]{2}-(0[1-9]|1[0-2])'}
      - name: sales
        data_type: decimal(15, 2)
        description: The month's takings, in the store's currency.
        config:
          meta: {unit_column: store_id}
        data_tests:
          - not_null
          - weir.in_range:
              arguments: {min: 0}
          - weir.value_anomaly:
              arguments: {entity: store_id}
