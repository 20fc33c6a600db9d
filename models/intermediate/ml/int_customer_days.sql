{{ weir.incremental_as_known(['transactions', 'web_orders']) }}

with till_changes as (
    {{ weir.known_changes('transactions') }}
),

web_changes as (
    {{ weir.known_changes('web_orders') }}
),

changes as (
    select
        'pos' as source_system,
        customer_id,
        _event_date as dt,
        quantity,
        cast(amount as decimal(18, 3)) as amount,
        currency,
        _known_from,
        _sign
    from till_changes

    union all

    select
        'web' as source_system,
        regexp_replace(customer_id, '\.0$', '') as customer_id,
        _event_date as dt,
        quantity,
        cast(quantity * cast(unit_price as decimal(18, 3)) as decimal(18, 3)) as amount,
        'GBP' as currency,
        _known_from,
        _sign
    from web_changes
)

select
    source_system,
    customer_id,
    dt,
    currency,
    cast(sum(case when quantity > 0 then _sign else 0 end) as integer) as purchase_lines,
    cast(sum(case when quantity < 0 then _sign else 0 end) as integer) as return_lines,
    sum(case when quantity > 0 then _sign * amount else 0 end) as spend,
    _known_from,
    -- A correction is a further row, so none is ever withdrawn.
    cast(null as date) as _known_until,
    {{ weir.run_number() }} as _built_in
from changes
where customer_id is not null
group by source_system, customer_id, dt, currency, _known_from
