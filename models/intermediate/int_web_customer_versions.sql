with web_lines as (
    select * from {{ ref('int_web_lines') }}
),

-- A customer can be in only one country at a moment; two in the same instant go by the alphabet.
orders as (
    select
        customer_id,
        sold_at,
        min(country) as country
    from web_lines
    where customer_id is not null
    group by customer_id, sold_at
),

compared as (
    select
        customer_id,
        sold_at,
        country,
        lag(country) over (partition by customer_id order by sold_at) as previous_country
    from orders
)

select
    customer_id,
    country,
    sold_at as updated_at
from compared
where country is distinct from previous_country
