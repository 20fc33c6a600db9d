models:
  - name: fct_ledger_reconciliation
    description: One row per month, ledger account and currency that the ledger or the warehouse has.
    config:
      meta:
        report: {title: Ledger, flag: status = 'unreconciled'}
    columns:
      - name: month
        data_type: date
        description: The first day of the month.
        constraints: [{type: not_null}]
      - name: account
        data_type: varchar
        description: '{{ doc("account") }}'
        constraints: [{type: not_null}]
      - name: currency
        data_type: varchar
        description: The currency of every amount in the row.
        constraints: [{type: not_null}]
      - name: ledger_amount
        data_type: decimal(18, 2)
        description: What finance booked. Null while the month is open.
      - name: warehouse_amount
        data_type: decimal(18, 2)
        description: The total of the accepted rows, rounded to the cent.
        constraints: [{type: not_null}]
      - name: variance
        data_type: decimal(18, 2)
        description: warehouse_amount less ledger_amount. Null while the month is open.
      - name: variance_in_quarantine
        data_type: decimal(18, 2)
        description: The part of the variance that would go if the rows in quarantine were let in. Null while open.
      - name: status
        data_type: varchar
        description: open, reconciled, accepted (listed in accepted_variances) or unreconciled.
        constraints: [{type: not_null}]
      - name: accepted_reason
        data_type: varchar
        description: Why the variance was accepted. Null otherwise.

unit_tests:
  - name: variance_is_traced_to_quarantine_and_accepted_only_for_its_amount
    model: fct_ledger_reconciliation
    given:
      - input: ref('int_ledger_variances')
        rows:
          - {month: '2024-01-01', account: web, currency: GBP, variance: 0}
          - {month: '2024-02-01', account: web, currency: GBP, variance: -3, exact_amount: 7, warehouse_amount: 7}
          - {month: '2024-03-01', account: web, currency: GBP, variance: -1, exact_amount: 9, warehouse_amount: 9}
          - {month: '2024-04-01', account: web, currency: GBP, variance: 5, exact_amount: 9, warehouse_amount: 9}
          - {month: '2024-05-01', account: web, currency: GBP, variance: null}
      - input: ref('int_quarantined_totals')
        rows:
          - {month: '2024-02-01', account: web, currency: GBP, amount: 2}
      - input: ref('accepted_variances')
        rows:
          - {month: 2024-02, account: web, currency: GBP, variance: -3, reason: written off}
          - {month: 2024-03, account: web, currency: GBP, variance: -3, reason: another amount}
          - {month: '2024-02-01', account: web, currency: GBP, variance: -3, reason: listed twice}
          - {month: '2024-04-01', account: web, currency: GBP, variance: 5, reason: the month as shown}
    expect:
      rows:
        - {month: '2024-01-01', variance: 0, variance_in_quarantine: 0, status: reconciled}
        - {month: '2024-02-01', variance: -3, variance_in_quarantine: -2, status: accepted}
        - {month: '2024-03-01', variance: -1, variance_in_quarantine: 0, status: unreconciled}
        - {month: '2024-04-01', variance: 5, variance_in_quarantine: 0, status: accepted}
        - {month: '2024-05-01', variance: null, variance_in_quarantine: null, status: open}
