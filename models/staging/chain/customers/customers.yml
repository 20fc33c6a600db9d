sources:
  - name: raw
    description: '{{ doc("weir", "raw") }}'
    tables:
      - name: customers
        description: New and changed members of the loyalty scheme.
        config:
          loaded_at_query: '{{ weir.fresh_until(source_node) }}'
          meta:
            files: customers_{date}.csv
            key: [customer_id, updated_at]
            schedule: {every: week}
            owner: loyalty
            contacts: [loyalty@example.com]

models:
  - name: stg_customers
    description: One row per version of a loyalty customer.
    data_tests:
      - weir.holds:
          name: customers_are_born_before_their_record
          arguments: {expression: birth_date < updated_at}
    columns:
      - name: customer_id
        data_type: varchar
        description: The loyalty scheme's id for the customer.
        data_tests: [not_null]
      - name: name
        data_type: varchar
        description: The customer's full name.
        config:
          meta: {personal: true}
        data_tests:
          - not_null
          - weir.duplicate_people:
              name: customers_are_not_enrolled_twice
              arguments: {id: customer_id, same: [birth_date]}
      - name: email
        data_type: varchar
        description: Null if the customer gave none.
        config:
          meta: {personal: true}
      - name: country
        data_type: varchar
        description: Where the customer lives, as a two-letter ISO 3166 code.
        data_tests:
          - not_null
          - weir.fits_pattern:
              arguments: {pattern: '[A-Z]{2}'}
      - name: birth_date
        data_type: date
        description: The customer's date of birth.
        config:
          meta: {personal: true}
        data_tests: [not_null]
      - name: segment
        data_type: varchar
        description: The marketing segment. Null until one is assigned.
      - name: updated_at
        data_type: timestamp
        description: When this version took effect.
        data_tests: [not_null]
