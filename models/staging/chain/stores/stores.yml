sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: stores
        description: New and changed stores, from the chain's store register.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: stores_{date}.csv
            # Every version is kept, so the time of the change is part of the key.
            key: [store_id, updated_at]
            schedule: {every: week}
            owner: store operations
            contacts: [store-operations@example.com]

models:
  - name: stg_stores
    description: One row per version of a store.
    columns:
      - name: store_id
        data_type: varchar
        description: The chain's id for the store.
        data_tests: [not_null]
      - name: name
        data_type: varchar
        description: The name above the door.
        data_tests:
          - not_null
          - weir.has_length:
              arguments: {max: 200}
      - name: region
        data_type: varchar
        description: The sales region that the store reports to.
        data_tests: [not_null]
      - name: country
        data_type: varchar
        description: A two-letter ISO 3166 code.
        data_tests:
          - not_null
          - weir.fits_pattern:
              arguments: {pattern: '[A-Z]{2}'}
      - name: currency
        data_type: varchar
        description: The currency that the store sells and reports in.
        data_tests: [not_null]
      - name: updated_at
        data_type: timestamp
        description: When this version took effect.
        data_tests: [not_null]
