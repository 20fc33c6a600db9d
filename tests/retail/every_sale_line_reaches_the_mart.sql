{{ config(meta={'dimension': 'completeness', 'show_rows': true}) }}

with lines as (
    select
        dt,
        currency,
        1 as line_count,
        amount
    from {{ ref('int_sale_lines') }}
    where {{ weir.is_unverified('fct_sales') }}

    union all

    select
        dt,
        currency,
        -1 as line_count,
        -amount as amount
    from {{ ref('fct_sales') }}
    where {{ weir.is_unverified('fct_sales') }}
)

select
    dt,
    currency,
    sum(line_count) as lines_lacking,
    sum(amount) as amount_lacking
from lines
group by dt, currency
having sum(line_count) <> 0 or sum(amount) <> 0
