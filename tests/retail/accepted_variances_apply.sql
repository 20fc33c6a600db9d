{{ config(severity='warn', meta={'dimension': 'consistency', 'feed': 'ledger', 'show_rows': true}) }}

with listed as (
    select
        *,
        try_cast(substr(month || '-01', 1, 10) as date) as first_day
    from {{ ref('accepted_variances') }}
),

judged as (
    select
        listed.month,
        listed.account,
        listed.currency,
        listed.variance,
        case
            when listed.first_day is null or extract(day from listed.first_day) <> 1
                then 'write the month as 2026-03 or 2026-03-01'
            when ledger.variance is null then 'the ledger has no such month, account and currency'
            when listed.variance is null or listed.variance <> ledger.variance
                then 'the variance is ' || cast(ledger.variance as varchar)
            when listed.reason is null then 'it gives no reason'
        end as why_not
    from listed
    left join {{ ref('fct_ledger_reconciliation') }} as ledger
        on
            listed.first_day = ledger.month
            and listed.account = ledger.account
            and listed.currency = ledger.currency
)

select * from judged
where why_not is not null
