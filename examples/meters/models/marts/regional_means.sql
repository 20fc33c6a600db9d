{{ config(materialized='table', meta={'publish': true}) }}

with means as (
    select
        region,
        max(read_on) as read_through,
        round(avg(cast(consumption_m3 as double) / consumptions), 6) as monthly_m3_per_meter,
        count(*) as region_months,
        cast(sum(consumptions) as bigint) as consumptions
    from {{ ref('region_months') }}
    group by region
),

readings as (
    select
        region,
        count(*) as source_rows
    from {{ ref('stg_readings') }}
    group by region
)

select
    means.region,
    means.read_through,
    means.monthly_m3_per_meter,
    means.region_months,
    means.consumptions,
    readings.source_rows
from means
inner join readings on means.region = readings.region
