models:
  - name: fct_ledger_reconciliation
    description: One row per month, ledger account and currency that the ledger or the warehouse has.
    config:
      meta:
        report: {title: Ledger, flag: status = 'unreconciled'}
    data_tests:
      - weir.reconciles:
          name: ledger_reconciles
          description: >
            Each closed month must equal the ledger to the cent. Correct the deliveries or the ledger,
            or list the variance in seeds/accepted_variances.csv, as in: 2026-03-01,web,GBP,-1234.50,the reason
          config:
            meta: {feed: ledger}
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
  - name: what_the_ledger_lacks_is_open
    model: fct_ledger_reconciliation
    given:
      - input: ref('int_ledger_variances')
        rows:
          - {account: web, ledger_amount: 10, warehouse_amount: 7, variance_in_quarantine: -2, status: unreconciled}
          - {account: pos, warehouse_amount: 7, variance_in_quarantine: -2, status: unreconciled}
          - {status: unused}
    expect:
      rows:
        - {account: web, variance: -3, variance_in_quarantine: -2, status: unreconciled}
        - {account: pos, variance: null, variance_in_quarantine: null, status: open}
