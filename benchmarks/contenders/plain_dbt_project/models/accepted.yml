models:
  - name: accepted
    columns:
      - {name: transaction_id, data_tests: [not_null, unique]}
      - name: store_id
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('stores'), field: store_id}
      - {name: product_id, data_tests: [not_null]}
      - {name: ts, data_tests: [not_null]}
      - {name: quantity, data_tests: [not_null]}
      - {name: amount, data_tests: [not_null]}
      - name: currency
        data_tests:
          - not_null
          - accepted_values:
              arguments: {values: [USD, EUR, GBP]}
      - {name: last_updated_at, data_tests: [not_null]}
