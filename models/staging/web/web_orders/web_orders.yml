sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: web_orders
        description: The day's invoice lines from the web shop, which sells in pounds.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: '{date}.csv'
            # There is no key: an invoice can list the same item twice, and both lines count.
            event_time: invoice_date
            schedule: {every: day, exceptions: [saturday]}
            owner: web shop
            contacts: [web-shop@example.com]

models:
  - name: stg_web_orders
    description: One row per invoice line. The files' headers (InvoiceNo) match these names without an alias.
    data_tests: [weir.volume_anomaly, weir.duplicate_rise, weir.spelling_change]
    columns:
      - name: invoice_no
        data_type: varchar
        description: The invoice. A cancellation starts with C.
        data_tests: [not_null]
      - name: stock_code
        data_type: varchar
        description: The web shop's id for the product.
        data_tests: [not_null]
      - name: description
        data_type: varchar
        description: The product's name or, on a stock adjustment, a note. Null on some adjustments.
      - name: quantity
        data_type: integer
        description: The number of units; negative for a return.
        data_tests:
          - not_null
          # With the price's type, this keeps a line's total within the type of fct_sales.amount.
          - weir.in_range:
              arguments: {min: -1000000, max: 1000000}
          # The lines of one invoice are alike, so it takes more of them than usual to tell drift from chance.
          - weir.drift:
              arguments: {min_rows: 1000}
      - name: invoice_date
        data_type: timestamp
        description: When the invoice was raised.
        data_tests: [not_null]
      - name: unit_price
        data_type: decimal(11, 3)
        description: The price of one unit, in pounds.
        data_tests:
          - not_null
          - weir.in_range:
              arguments: {min: 0}
          - weir.scale_shift
          - weir.drift
      - name: customer_id
        data_type: varchar
        description: The web shop's id for the customer, often exported as 17850.0. Null for a guest.
      - name: country
        data_type: varchar
        description: The name of the country that the order went to.
        data_tests:
          - not_null
          - weir.missing_segment
          - weir.drift:
              arguments: {min_rows: 1000}
