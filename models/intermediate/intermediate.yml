models:
  - name: int_web_lines
    description: One row per web invoice line, with an id and a total.
  - name: int_sale_lines
    description: One row per till or web line, in one shape.
  - name: int_product_versions
    description: One row per version of a catalogue or web product, in one shape.
  - name: int_customer_versions
    description: One row per version of a loyalty or web customer, in one shape.
  - name: int_web_products
    description: One row per web product, named as most of its paid lines name it.
  - name: int_web_customer_versions
    description: One row per web customer and unbroken run of orders to one country.
  - name: int_account_totals
    description: One row per month, ledger account and currency, with the warehouse's unrounded total.
  - name: int_ledger_variances
    description: One row per month, ledger account and currency, with the ledger's amount beside the warehouse's.
  - name: int_quarantined_totals
    description: One row per month with a variance, account and currency, with the total of its rows in quarantine.

unit_tests:
  - name: web_customer_who_moves_and_returns_has_three_versions
    model: int_web_customer_versions
    given:
      - input: ref('int_web_lines')
        rows:
          - {customer_id: c1, sold_at: '2024-01-01 09:00:00', country: Cyprus}
          - {customer_id: c1, sold_at: '2024-01-02 09:00:00', country: Cyprus}
          - {customer_id: c1, sold_at: '2024-01-03 09:00:00', country: Austria}
          - {customer_id: c1, sold_at: '2024-01-04 09:00:00', country: Cyprus}
          - {customer_id: null, sold_at: '2024-01-04 09:00:00', country: Spain}
    expect:
      rows:
        - {customer_id: c1, country: Cyprus, updated_at: '2024-01-01 09:00:00'}
        - {customer_id: c1, country: Austria, updated_at: '2024-01-03 09:00:00'}
        - {customer_id: c1, country: Cyprus, updated_at: '2024-01-04 09:00:00'}

  - name: web_product_is_named_by_its_paid_lines
    model: int_web_products
    given:
      - input: ref('int_web_lines')
        rows:
          - {product_id: p1, description: damaged, amount: 0, sold_at: '2024-01-01 09:00:00'}
          - {product_id: p1, description: damaged, amount: 0, sold_at: '2024-01-02 09:00:00'}
          - {product_id: p1, description: tea towel, amount: 3, sold_at: '2024-01-03 09:00:00'}
    expect:
      rows:
        - {product_id: p1, name: tea towel, updated_at: '2024-01-01 09:00:00'}

  - name: month_is_rounded_once_and_compared_to_the_cent
    model: int_ledger_variances
    given:
      - input: ref('stg_ledger')
        rows:
          - {month: 2024-01, account: web, currency: GBP, amount: 10.01}
          - {month: 2024-02, account: web, currency: GBP, amount: 10}
          - {month: 2024-03, account: web, currency: GBP, amount: 10}
      - input: ref('int_account_totals')
        rows:
          - {month: '2024-01-01', account: web, currency: GBP, amount: 10.005}
          - {month: '2024-02-01', account: web, currency: GBP, amount: 9.99}
          - {month: '2024-04-01', account: web, currency: GBP, amount: 5}
      - {input: ref('int_quarantined_totals'), rows: []}
      - {input: ref('accepted_variances'), rows: []}
    expect:
      rows:
        - {month: '2024-01-01', variance: 0}
        - {month: '2024-02-01', variance: -0.01}
        - {month: '2024-03-01', variance: -10}
        - {month: '2024-04-01', variance: null}
