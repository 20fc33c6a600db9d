{{ config(materialized='view') }}

select
    'pos' as source_system,
    customer_id,
    name,
    email,
    birth_date,
    country,
    segment,
    updated_at
from {{ ref('snap_customers') }}
where dbt_valid_to is null

union all

select
    'web' as source_system,
    customer_id,
    null as name,
    null as email,
    null as birth_date,
    country,
    null as segment,
    updated_at
from {{ ref('int_web_customer_versions') }}
