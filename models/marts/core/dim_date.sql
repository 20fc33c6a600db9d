with account_totals as (
    select * from {{ ref('int_account_totals') }}
),

span as (
    select
        min(month) as first_day,
        cast(max(month) + interval '1' month - interval '1' day as date) as last_day
    from account_totals
),

calendar as (
    select days.calendar_day as dt
    from span
    cross join {{ weir.days('span.first_day', 'span.last_day') }}
)

select
    dt,
    cast(date_trunc('week', dt) as date) as week,
    cast(date_trunc('month', dt) as date) as month,
    cast(quarter(dt) as integer) as quarter,
    cast(year(dt) as integer) as year,
    cast({{ weir.weekday('dt') }} as integer) as day_of_week,
    {{ weir.weekday('dt') }} >= 6 as is_weekend,
    coalesce(dt <= {{ weir.watermark('transactions') }}, false) as is_pos_complete,
    coalesce(dt <= {{ weir.watermark('web_orders') }}, false) as is_web_complete
from calendar
