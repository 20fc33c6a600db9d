with members as (
    select * from {{ ref('snap_customers') }}
    where dbt_valid_to is null
),

web_customers as (
    select * from {{ ref('int_web_customer_versions') }}
),

versions as (
    select
        'pos' as source_system,
        customer_id,
        name,
        email,
        birth_date,
        country,
        segment,
        updated_at
    from members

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
    from web_customers
)

select
    {{ weir.version_key(['source_system', 'customer_id'], 'updated_at') }} as customer_key,
    source_system,
    customer_id,
    name,
    email,
    birth_date,
    country,
    segment,
    {{ weir.validity(['source_system', 'customer_id'], 'updated_at') }}
from versions

union all

select
    placeholders.customer_key,
    null as source_system,
    null as customer_id,
    null as name,
    null as email,
    null as birth_date,
    null as country,
    placeholders.segment,
    {{ weir.always_valid() }}
from (values ('-1', 'Unknown customer'), ('-2', 'No customer')) as placeholders (customer_key, segment)
