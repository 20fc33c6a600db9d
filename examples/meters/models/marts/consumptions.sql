with differences as (
    select
        meter_id,
        region,
        read_on,
        index_m3 - lag(index_m3) over (partition by meter_id order by read_on) as consumption_m3
    from {{ ref('stg_readings') }}
)

select * from differences
where consumption_m3 is not null
