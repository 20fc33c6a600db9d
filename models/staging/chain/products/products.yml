sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: products
        description: New and changed products, from the catalogue.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: products_{date}.csv
            key: [product_id, updated_at]
            schedule: {every: week}
            owner: merchandising
            contacts: [merchandising@example.com]

models:
  - name: stg_products
    description: One row per version of a catalogue product.
    columns:
      - name: product_id
        data_type: varchar
        description: The catalogue's id for the product.
        data_tests: [not_null]
      - name: name
        data_type: varchar
        description: The name on the shelf.
        data_tests: [not_null]
      - name: category
        data_type: varchar
        description: The catalogue's category.
        data_tests: [not_null]
      - name: list_price
        data_type: decimal(12, 2)
        description: The price of one unit, before discounts.
        data_tests:
          - not_null
          - weir.in_range:
              arguments: {min: 0}
      - name: updated_at
        data_type: timestamp
        description: When this version took effect.
        data_tests: [not_null]
