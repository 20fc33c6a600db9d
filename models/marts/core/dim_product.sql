with catalogue as (
    select * from {{ ref('snap_products') }}
    where dbt_valid_to is null
),

web_products as (
    select * from {{ ref('int_web_products') }}
),

versions as (
    select
        'pos' as source_system,
        product_id,
        name,
        category,
        list_price,
        updated_at
    from catalogue

    union all

    select
        'web' as source_system,
        product_id,
        name,
        null as category,
        null as list_price,
        updated_at
    from web_products
)

select
    {{ weir.version_key(['source_system', 'product_id'], 'updated_at') }} as product_key,
    source_system,
    product_id,
    name,
    category,
    list_price,
    {{ weir.validity(['source_system', 'product_id'], 'updated_at') }}
from versions

union all

select
    '-1' as product_key,
    null as source_system,
    null as product_id,
    'Unknown product' as name,
    null as category,
    null as list_price,
    {{ weir.always_valid() }}
