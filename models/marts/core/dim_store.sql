with versions as (
    select * from {{ ref('snap_stores') }}
    where dbt_valid_to is null
)

select
    {{ weir.version_key(['store_id'], 'updated_at') }} as store_key,
    store_id,
    name,
    region,
    country,
    currency,
    {{ weir.validity(['store_id'], 'updated_at') }}
from versions

union all

select
    '-2' as store_key,
    null as store_id,
    'No store' as name,
    null as region,
    null as country,
    null as currency,
    {{ weir.always_valid() }}
