models:
  - name: dim_product
    description: >
      One row per version of a product, and one placeholder. Web products are inferred from their orders
      and have one version.
    columns:
      - name: product_key
        data_type: varchar
        description: '{{ doc("version_key") }}'
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: source_system
        data_type: varchar
        description: '{{ doc("source_system") }}'
      - name: product_id
        data_type: varchar
        description: The catalogue's id, or the web shop's stock code. Null for the placeholder.
      - name: name
        data_type: varchar
        description: Null for a web product that no line describes.
      - name: category
        data_type: varchar
        description: The catalogue's category. Null for a web product.
      - name: list_price
        data_type: decimal(12, 2)
        description: The catalogue's price for one unit. Null for a web product.
      - name: version_number
        data_type: integer
        description: '{{ doc("version_number") }}'
      - name: valid_from
        data_type: timestamp
        description: '{{ doc("valid_from") }}'
      - name: valid_to
        data_type: timestamp
        description: '{{ doc("valid_to") }}'
      - name: is_current
        data_type: boolean
        description: '{{ doc("is_current") }}'
