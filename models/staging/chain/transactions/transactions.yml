sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: transactions
        description: The day's till lines from every store, with corrections to earlier ones.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: transactions_{date}.csv
            key: transaction_id
            latest_by: last_updated_at
            event_time: ts
            late_after_days: 1
            schedule: {every: day}
            # Version 2 adds channel. Files dated up to the day below may still lack it.
            version: 2
            older_versions: [{version: 1, until: 2027-12-31}]
            owner: store systems
            contacts: [store-systems@example.com]

models:
  - name: stg_transactions
    description: One row per till line, as last corrected.
    data_tests: [weir.volume_anomaly, weir.duplicate_rise, weir.late_rise, weir.spelling_change]
    columns:
      - name: transaction_id
        data_type: varchar
        description: The till's id for the line. A correction repeats it.
        data_tests: [not_null, unique]
      - name: store_id
        data_type: varchar
        description: The store that made the sale.
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('stg_stores'), field: store_id}
          # A store can shut for a day, so this only warns.
          - weir.missing_segment:
              config: {severity: warn}
      - name: product_id
        data_type: varchar
        description: The product sold. An unknown one still earned money, so it only warns.
        data_tests:
          - not_null
          - relationships:
              name: transactions_have_a_known_product
              description: A sale of an unknown product still counts, under the placeholder member.
              arguments: {to: ref('stg_products'), field: product_id}
              config: {severity: warn}
      - name: customer_id
        data_type: varchar
        description: Null if no loyalty card was shown.
        data_tests:
          - relationships:
              name: transactions_have_a_known_customer
              description: A sale to an unknown customer still counts, under the placeholder member.
              arguments: {to: ref('stg_customers'), field: customer_id}
              config: {severity: warn}
      - name: ts
        data_type: timestamp
        description: When the sale was made.
        data_tests:
          - not_null
          - weir.near_batch_date:
              arguments: {days: 3}
      - name: quantity
        data_type: integer
        description: The number of units.
        data_tests: [not_null]
      - name: amount
        data_type: decimal(12, 2)
        description: The line's total.
        config:
          meta: {unit_column: currency}
        data_tests:
          - not_null
          - weir.in_range:
              arguments: {above: 0, max: 10000}
          - weir.scale_shift
          - weir.drift
      - name: currency
        data_type: varchar
        description: The currency of the amount.
        data_tests:
          - not_null
          - accepted_values:
              arguments: {values: [USD, EUR, GBP]}
      - name: source
        data_type: varchar
        description: The kind of device that rang up the sale. Null if it did not say.
        data_tests:
          - weir.max_null_ratio:
              name: transactions_mostly_have_a_source
              arguments: {ratio: 0.05}
              config: {severity: warn}
      - name: last_updated_at
        data_type: timestamp
        description: When the line was last written. The latest version of a line wins.
        data_tests: [not_null]
      - name: channel
        data_type: varchar
        description: Where the order was placed, if not in the store.
        config:
          meta: {added_in: 2}
        data_tests:
          - accepted_values:
              arguments: {values: [web, app]}
