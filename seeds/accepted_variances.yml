seeds:
  - name: accepted_variances
    description: >
      One row per ledger variance that finance has accepted. It covers that exact amount:
      if the variance moves, the build fails again.
    config:
      column_types:
        month: varchar
        account: varchar
        currency: varchar
        variance: decimal(18, 2)
        reason: varchar
    columns:
      - name: month
        description: The month, as 2026-03 or 2026-03-01.
      - name: variance
        description: The variance as fct_ledger_reconciliation shows it, without thousands separators.
      - name: reason
        description: Why it is accepted. A row without one accepts nothing.
