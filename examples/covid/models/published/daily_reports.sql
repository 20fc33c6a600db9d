{{ config(materialized='view', meta={'publish': true}) }}

-- Counts are cumulative, so add them up within one report_date, never across dates.
select
    _batch_date as report_date,
    country_region,
    province_state,
    county,
    fips,
    combined_key,
    latitude,
    longitude,
    last_update,
    confirmed,
    deaths,
    recovered,
    active
from {{ ref('stg_daily_reports') }}
