-- A month, account and currency with no ledger row is open, even if others of that month are closed.
select
    month,
    account,
    currency,
    cast(ledger_amount as decimal(18, 2)) as ledger_amount,
    cast(warehouse_amount as decimal(18, 2)) as warehouse_amount,
    cast(warehouse_amount - ledger_amount as decimal(18, 2)) as variance,
    cast(case when ledger_amount is not null then variance_in_quarantine end as decimal(18, 2))
        as variance_in_quarantine,
    case when ledger_amount is null then 'open' else status end as status,
    case when ledger_amount is not null then accepted_reason end as accepted_reason
from {{ ref('int_ledger_variances') }}
where warehouse_amount is not null
