models:
  - name: dim_customer
    description: >
      One row per version of a customer, and two placeholders. Web customers are inferred from their orders,
      with a new version whenever the country changes.
    columns:
      - name: customer_key
        data_type: varchar
        description: '{{ doc("version_key") }}'
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: source_system
        data_type: varchar
        description: '{{ doc("source_system") }}'
      - name: customer_id
        data_type: varchar
        description: The loyalty scheme's id, or the web shop's. Null for a placeholder.
      - name: name
        data_type: varchar
        description: Personal, so not published. Null for a web customer.
        config:
          meta: {personal: true}
      - name: email
        data_type: varchar
        description: Personal, so not published. Null for a web customer.
        config:
          meta: {personal: true}
      - name: birth_date
        data_type: date
        description: Personal, so not published. Null for a web customer.
        config:
          meta: {personal: true}
      - name: country
        data_type: varchar
        description: A two-letter ISO 3166 code or, for a web customer, the country's name.
      - name: segment
        data_type: varchar
        description: The marketing segment. Null for a web customer.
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
