select
    region,
    read_on,
    sum(consumption_m3) as consumption_m3,
    count(*) as consumptions
from {{ ref('consumptions') }}
group by region, read_on
