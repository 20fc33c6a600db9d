models:
  - name: fct_sales
    description: One row per accepted till or web line. A return has a negative quantity and amount.
    columns:
      - name: sale_id
        data_type: varchar
        description: The till's transaction_id or, for a web line, its file and record number.
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: source_system
        data_type: varchar
        description: '{{ doc("source_system") }}'
        constraints: [{type: not_null}]
      - name: dt
        data_type: date
        description: The day of the sale, in UTC. Published files are split by it.
        constraints: [{type: not_null}]
      - name: sold_at
        data_type: timestamp
        description: When the sale was made, in UTC.
        constraints: [{type: not_null}]
      - name: store_key
        data_type: varchar
        description: The version of the store at that time; -2 for a web line.
        constraints: [{type: not_null}]
        data_tests:
          - relationships:
              arguments: {to: ref('dim_store'), field: store_key}
      - name: product_key
        data_type: varchar
        description: The version of the product at that time; -1 if it is not known.
        constraints: [{type: not_null}]
        data_tests:
          - relationships:
              arguments: {to: ref('dim_product'), field: product_key}
      - name: customer_key
        data_type: varchar
        description: The version of the customer at that time; -1 if not known, -2 if the sale names none.
        constraints: [{type: not_null}]
        data_tests:
          - relationships:
              arguments: {to: ref('dim_customer'), field: customer_key}
      - name: channel
        data_type: varchar
        description: web or app. Null for a sale made in a store, and in files that lack the column.
      - name: quantity
        data_type: integer
        description: The number of units.
        constraints: [{type: not_null}]
      - name: amount
        data_type: decimal(18, 3)
        description: The line's total. Sum it only within one currency.
        constraints: [{type: not_null}]
      - name: currency
        data_type: varchar
        description: USD, EUR or GBP.
        constraints: [{type: not_null}]
      - name: is_late
        data_type: boolean
        description: True if the line came later than its contract's late_after_days allows.
        constraints: [{type: not_null}]

unit_tests:
  - name: sale_joins_the_version_of_its_time_or_a_placeholder
    model: fct_sales
    given:
      - input: ref('int_sale_lines')
        rows:
          - {sale_id: before_first, source_system: pos, sold_at: '2023-06-01', store_id: s1, product_id: p1}
          - {sale_id: at_change, source_system: pos, sold_at: '2024-02-01', store_id: s1, product_id: p9}
          - {sale_id: web, source_system: web, sold_at: '2024-02-01', product_id: p1, customer_id: c9}
      - input: ref('dim_store')
        rows:
          - {store_key: old, store_id: s1, version_number: 1, valid_from: '2024-01-01', valid_to: '2024-02-01'}
          - {store_key: new, store_id: s1, version_number: 2, valid_from: '2024-02-01'}
      - input: ref('dim_product')
        rows:
          - {product_key: shelf, source_system: pos, product_id: p1, version_number: 1}
          - {product_key: online, source_system: web, product_id: p1, version_number: 1}
      - input: ref('dim_customer')
        rows: []
    expect:
      rows:
        - {sale_id: before_first, store_key: old, product_key: shelf, customer_key: '-2'}
        - {sale_id: at_change, store_key: new, product_key: '-1', customer_key: '-2'}
        - {sale_id: web, store_key: '-2', product_key: online, customer_key: '-1'}
