sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: ledger
        description: The revenue that finance has booked for each closed month.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: ledger_{date}.csv
            key: [month, account, currency]
            schedule: {every: month}
            owner: finance
            contacts: [finance@example.com]

models:
  - name: stg_ledger
    description: One row per month, account and currency, as last booked.
    data_tests:
      # A month whose row was quarantined would look open and go unchecked, so one bad row holds the file.
      - weir.max_reject_ratio:
          arguments: {ratio: 0}
    columns:
      - name: month
        data_type: varchar
        description: The closed month, as YYYY-MM.
        data_tests:
          - not_null
          - weir.fits_pattern:
              arguments: {pattern: '(19|20)[0-9]{2}-(0[1-9]|1[0-2])'}
      - name: account
        data_type: varchar
        description: '{{ doc("account") }}'
        data_tests:
          - not_null
          - accepted_values:
              arguments: {values: [stores, pos, web]}
      - name: currency
        data_type: varchar
        description: The currency of the amount.
        data_tests: [not_null]
      - name: amount
        data_type: decimal(15, 2)
        description: The revenue booked.
        config:
          meta: {unit_column: currency}
        data_tests: [not_null]
