-- Web prices have three decimals, and the ledger rounds each month's total, not each line.
-- A month is accepted as the ledger has it, 2026-03, or as this table shows it, 2026-03-01.
{{ weir.reconciliation(
    ref('int_account_totals'), to=ref('stg_ledger'), total='amount', decimals=2,
    by=['month', 'account', 'currency'], period='month', theirs={'month': "cast(month || '-01' as date)"},
    quarantine=ref('int_quarantined_totals'),
    accepted="(select substr(month || '-01', 1, 10) as month, account, currency, variance, reason from "
        ~ ref('accepted_variances') ~ ') as listed',
) }}
