with days as (
    {{ weir.date_dimension({'int_account_totals': 'month'}) }}
)

select
    dt,
    week,
    month,
    quarter,
    year,
    day_of_week,
    is_weekend,
    coalesce(dt <= {{ weir.watermark('transactions') }}, false) as is_pos_complete,
    coalesce(dt <= {{ weir.watermark('web_orders') }}, false) as is_web_complete
from days
