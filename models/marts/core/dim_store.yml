models:
  - name: dim_store
    description: One row per version of a store, and one placeholder for sales made in none.
    columns:
      - name: store_key
        data_type: varchar
        description: '{{ doc("version_key") }}'
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: store_id
        data_type: varchar
        description: The chain's id for the store. Null for the placeholder.
      - name: name
        data_type: varchar
        description: The name above the door.
      - name: region
        data_type: varchar
        description: The sales region that the store reports to.
      - name: country
        data_type: varchar
        description: A two-letter ISO 3166 code.
      - name: currency
        data_type: varchar
        description: The currency that the store sells and reports in.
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
