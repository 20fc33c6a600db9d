{% set lookback_days = var('repeat_purchase_lookback_days', 30) %}
{% set label_days = weir.label_days() %}

with customer_days as (
    select * from {{ ref('int_customer_days') }}
),

feeds as (
    select
        'pos' as source_system,
        min(batch_date) as first_day,
        max(case when date_diff('day', batch_date, due_on) > 1 then due_on end) as caught_up_on,
        {{ weir.watermark('transactions') }} as watermark
    from {{ ref('deliveries_transactions') }}
    where status = 'accepted'

    union all

    select
        'web' as source_system,
        min(batch_date) as first_day,
        max(case when date_diff('day', batch_date, due_on) > 1 then due_on end) as caught_up_on,
        {{ weir.watermark('web_orders') }} as watermark
    from {{ ref('deliveries_web_orders') }}
    where status = 'accepted'
),

-- Cutoffs are one label window apart on a fixed calendar, so they never move and their windows never overlap.
labelled as (
    select
        feeds.source_system,
        feeds.watermark,
        days.calendar_day as as_of,
        max(days.calendar_day) over () as test_from
    from feeds
    cross join {{ weir.days(weir.add_to_date('feeds.first_day', lookback_days), 'feeds.watermark') }}
    where
        date_diff('day', date '1970-01-01', days.calendar_day) % {{ label_days }} = 0
        and case feeds.source_system
            when 'pos' then {{ weir.window_is_complete('days.calendar_day', feed='transactions') }}
            when 'web' then {{ weir.window_is_complete('days.calendar_day', feed='web_orders') }}
        end
),

cutoffs as (
    select
        source_system,
        watermark,
        as_of,
        {{ weir.split_by_time('as_of', test_from='test_from') }} as split
    from labelled
    -- A year of training is enough, and keeps the set from growing with the history.
    where date_diff('day', as_of, test_from) <= 360

    union all

    select
        source_system,
        watermark,
        -- A file that was delayed is known only from the day that it landed.
        greatest({{ weir.add_to_date('watermark', 1) }}, coalesce(caught_up_on, watermark)) as as_of,
        'score' as split
    from feeds
    where date_diff('day', first_day, watermark) + 1 >= {{ lookback_days }}
),

days as (
    select
        source_system,
        dt,
        count(*) as row_count,
        max(_built_in) as built_in
    from customer_days
    group by source_system, dt
)

select
    cutoffs.source_system,
    cutoffs.as_of,
    cutoffs.split,
    cutoffs.watermark,
    {{ weir.stable_hash([
        'cutoffs.source_system', 'cutoffs.as_of', 'cutoffs.split', 'sum(days.row_count)', 'max(days.built_in)'
    ]) }} as _fingerprint
from cutoffs
inner join days
    on
        cutoffs.source_system = days.source_system
        and date_diff('day', cutoffs.as_of, days.dt) between -{{ lookback_days }} and {{ label_days - 1 }}
group by cutoffs.source_system, cutoffs.as_of, cutoffs.split, cutoffs.watermark
