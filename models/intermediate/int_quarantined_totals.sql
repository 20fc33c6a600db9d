-- Only a month that differs from the ledger has a variance to explain.
with months as (
    select
        cast(month || '-01' as date) as month,
        account,
        currency,
        amount
    from {{ ref('stg_ledger') }}
    except
    select
        month,
        account,
        currency,
        round(amount, 2) as amount
    from {{ ref('int_account_totals') }}
),

till_lines as (
    {{ weir.quarantined_rows('transactions', where="date_trunc('month', ts) in (select month from months)") }}
),

web_lines as (
    {{ weir.quarantined_rows('web_orders') }}
),

store_reports as (
    {{ weir.quarantined_rows('monthly_sales') }}
),

stores as (
    select * from {{ ref('dim_store') }}
),

amounts as (
    select
        cast(date_trunc('month', ts) as date) as month,
        'pos' as account,
        currency,
        amount
    from till_lines

    union all

    select
        cast(date_trunc('month', invoice_date) as date) as month,
        'web' as account,
        'GBP' as currency,
        quantity * cast(unit_price as decimal(28, 3)) as amount
    from web_lines

    union all

    select
        try_cast(store_reports.month || '-01' as date) as month,
        'stores' as account,
        stores.currency,
        store_reports.sales as amount
    from store_reports
    inner join stores
        on
            store_reports.store_id = stores.store_id
            and {{ weir.valid_at('stores', "try_cast(store_reports.month || '-01' as date)") }}
)

-- A row whose month, currency or amount is itself unreadable cannot be placed.
select
    month,
    account,
    currency,
    sum(amount) as amount
from amounts
where month in (select months.month from months) and currency is not null and amount is not null
group by month, account, currency
