{{ config(materialized='view') }}

select
    'pos' as source_system,
    product_id,
    name,
    category,
    list_price,
    updated_at
from {{ ref('snap_products') }}
where dbt_valid_to is null

union all

select
    'web' as source_system,
    product_id,
    name,
    null as category,
    null as list_price,
    updated_at
from {{ ref('int_web_products') }}
