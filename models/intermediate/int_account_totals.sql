with sales as (
    select * from {{ ref('fct_sales') }}
),

store_months as (
    select * from {{ ref('fct_monthly_store_sales') }}
),

amounts as (
    select
        cast(date_trunc('month', dt) as date) as month,
        source_system as account,
        currency,
        amount
    from sales

    union all

    select
        month,
        'stores' as account,
        currency,
        sales as amount
    from store_months
    where not is_missing
)

select
    month,
    account,
    currency,
    sum(amount) as amount
from amounts
group by month, account, currency
