with variances as (
    select * from {{ ref('int_ledger_variances') }}
),

quarantine as (
    select * from {{ ref('int_quarantined_totals') }}
),

listed as (
    select
        account,
        currency,
        variance,
        reason,
        -- A month is written as the ledger has it, 2026-03, or as this table shows it, 2026-03-01.
        try_cast(substr(month || '-01', 1, 10) as date) as month
    from {{ ref('accepted_variances') }}
),

accepted as (
    select
        month,
        account,
        currency,
        variance,
        min(reason) as reason
    from listed
    group by month, account, currency, variance
)

select
    variances.month,
    variances.account,
    variances.currency,
    cast(variances.ledger_amount as decimal(18, 2)) as ledger_amount,
    cast(variances.warehouse_amount as decimal(18, 2)) as warehouse_amount,
    cast(variances.variance as decimal(18, 2)) as variance,
    cast(case
        when variances.variance = 0 then 0
        when variances.variance <> 0
            then variances.warehouse_amount - round(variances.exact_amount + coalesce(quarantine.amount, 0), 2)
    end as decimal(18, 2)) as variance_in_quarantine,
    case
        when variances.variance is null then 'open'
        when variances.variance = 0 then 'reconciled'
        when accepted.reason is not null then 'accepted'
        else 'unreconciled'
    end as status,
    accepted.reason as accepted_reason
from variances
left join quarantine
    on
        variances.month = quarantine.month
        and variances.account = quarantine.account
        and variances.currency = quarantine.currency
left join accepted
    on
        variances.month = accepted.month
        and variances.account = accepted.account
        and variances.currency = accepted.currency
        and variances.variance = accepted.variance
