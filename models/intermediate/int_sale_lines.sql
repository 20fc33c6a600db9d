{{ config(materialized='view') }}

with till_lines as (
    select * from {{ ref('stg_transactions') }}
),

web_lines as (
    select * from {{ ref('int_web_lines') }}
)

select
    transaction_id as sale_id,
    'pos' as source_system,
    _event_date as dt,
    ts as sold_at,
    store_id,
    product_id,
    customer_id,
    channel,
    quantity,
    cast(amount as decimal(18, 3)) as amount,
    currency,
    _is_late,
    _built_in
from till_lines

union all

select
    sale_id,
    'web' as source_system,
    dt,
    sold_at,
    cast(null as varchar) as store_id,
    product_id,
    customer_id,
    'web' as channel,
    quantity,
    amount,
    'GBP' as currency,
    _is_late,
    _built_in
from web_lines
