{#- Only short gaps are filled, so a stray date brings its own month and not the centuries before it. -#}
{% macro date_dimension(dates) %}
{%- if dates is not mapping or not dates or dates.values() | reject | list %}
    {%- do exceptions.raise_compiler_error("Give each fact and its date column: weir.date_dimension({'fct_orders': 'order_date'})") %}
{%- endif %}
{%- set queries = [] %}
{%- for name, columns in dates.items() %}
    {%- for column in weir.as_list(columns) %}
        {%- do queries.append('select distinct cast(' ~ column ~ ' as date) as dt from ' ~ ref(name)) %}
    {%- endfor %}
{%- endfor %}
with fact_dates as (
    {{ queries | join('\n    union all\n    ') }}
),

fact_months as (
    select distinct cast(date_trunc('month', dt) as date) as first_day
    from fact_dates
    where dt is not null
),

neighbours as (
    select first_day, lead(first_day) over (order by first_day) as next_first_day
    from fact_months
),

spans as (
    select
        first_day,
        case
            when date_diff('month', first_day, next_first_day) - 1 <= 24 then {{ weir.add_to_date('next_first_day', -1) }}
            else {{ weir.add_to_date(weir.add_to_date('first_day', 1, 'month'), -1) }}
        end as last_day
    from neighbours
),

calendar as (
    select days.calendar_day as dt
    from spans
    cross join {{ weir.days('spans.first_day', 'spans.last_day') }}
)

select
    dt,
    cast(date_trunc('week', dt) as date) as week,
    cast(date_trunc('month', dt) as date) as month,
    cast(quarter(dt) as integer) as quarter,
    cast(year(dt) as integer) as year,
    cast({{ weir.weekday('dt') }} as integer) as day_of_week,
    {{ weir.weekday('dt') }} >= 6 as is_weekend
from calendar
{% endmacro %}
