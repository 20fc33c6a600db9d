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
),

quarantine as (
    select * from {{ ref('int_quarantined_totals') }}
),

accepted as (
    select
        account,
        currency,
        variance,
        try_cast(month || '-01' as date) as month,
        min(reason) as reason
    from {{ ref('accepted_variances') }}
    group by month, account, currency, variance
),

paired as (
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
)

select
    paired.month,
    paired.account,
    paired.currency,
    cast(paired.ledger_amount as decimal(18, 2)) as ledger_amount,
    cast(paired.warehouse_amount as decimal(18, 2)) as warehouse_amount,
    cast(paired.variance as decimal(18, 2)) as variance,
    cast(case
        -- A month that agrees has no variance to explain, whatever its quarantine holds.
        when paired.variance = 0 then 0
        when paired.variance <> 0
            then paired.warehouse_amount - round(paired.exact_amount + coalesce(quarantine.amount, 0), 2)
    end as decimal(18, 2)) as variance_in_quarantine,
    case
        when paired.variance is null then 'open'
        when paired.variance = 0 then 'reconciled'
        when accepted.reason is not null then 'accepted'
        else 'unreconciled'
    end as status,
    accepted.reason as accepted_reason
from paired
left join quarantine
    on
        paired.month = quarantine.month
        and paired.account = quarantine.account
        and paired.currency = quarantine.currency
left join accepted
    on
        paired.month = accepted.month
        and paired.account = accepted.account
        and paired.currency = accepted.currency
        and paired.variance = accepted.variance
