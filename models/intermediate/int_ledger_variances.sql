with ledger as (
    select
        account,
        currency,
        amount,
        cast(month || '-01' as date) as month
    from {{ ref('stg_ledger') }}
),

warehouse as (
    select * from {{ ref('int_account_totals') }}
)

select
    ledger.amount as ledger_amount,
    coalesce(ledger.month, warehouse.month) as month,
    coalesce(ledger.account, warehouse.account) as account,
    coalesce(ledger.currency, warehouse.currency) as currency,
    coalesce(warehouse.amount, 0) as exact_amount,
    -- Web prices have three decimals, and the ledger rounds each month's total, not each line.
    round(coalesce(warehouse.amount, 0), 2) as warehouse_amount,
    round(coalesce(warehouse.amount, 0), 2) - ledger.amount as variance
from ledger
full join warehouse
    on
        ledger.month = warehouse.month
        and ledger.account = warehouse.account
        and ledger.currency = warehouse.currency
