with reports as (
    select
        store_id,
        sales,
        cast(month || '-01' as date) as month
    from {{ ref('stg_monthly_sales') }}
),

span as (
    select
        min(month) as first_month,
        max(month) as last_month
    from reports
),

months as (
    select days.calendar_day as month
    from span
    cross join {{ weir.days('span.first_month', 'span.last_month') }}
    where day(days.calendar_day) = 1
),

first_reports as (
    select
        store_id,
        min(month) as month
    from reports
    group by store_id
),

store_months as (
    select
        first_reports.store_id,
        months.month,
        stores.store_key,
        stores.currency,
        reports.sales,
        reports.month as reported_month
    from first_reports
    inner join months on first_reports.month <= months.month
    {{ weir.lookup('dim_store', 'stores', on={'store_id': 'first_reports.store_id'}, at='months.month') }}
    left join reports on first_reports.store_id = reports.store_id and months.month = reports.month
),

neighbours as (
    select
        *,
        max(reported_month) over (partition by store_id order by month) as month_before,
        min(reported_month) over (partition by store_id order by month desc) as month_after
    from store_months
)

select
    neighbours.store_id,
    neighbours.month,
    neighbours.store_key,
    neighbours.currency,
    neighbours.sales,
    neighbours.sales is null as is_missing,
    -- In cents, where a half is exact and so rounds the same way on every engine.
    cast(round(
        100 * earlier.sales + cast(100 * (later.sales - earlier.sales) as double)
        * date_diff('month', earlier.month, neighbours.month) / date_diff('month', earlier.month, later.month)
    ) / 100 as decimal(15, 2)) as sales_estimated
from neighbours
left join store_months as earlier
    on
        neighbours.store_id = earlier.store_id
        and neighbours.month_before = earlier.month
        and neighbours.month > earlier.month
        and neighbours.currency = earlier.currency
left join store_months as later
    on
        neighbours.store_id = later.store_id
        and neighbours.month_after = later.month
        and neighbours.currency = later.currency
