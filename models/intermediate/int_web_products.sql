with web_lines as (
    select * from {{ ref('int_web_lines') }}
),

descriptions as (
    select
        product_id,
        description,
        min(sold_at) as first_sold_at,
        count(*) filter (where amount <> 0) as paid_lines
    from web_lines
    group by product_id, description
),

-- A line without a price is a stock adjustment, whose description is a note such as "damaged".
ranked as (
    select
        product_id,
        description,
        min(first_sold_at) over (partition by product_id) as first_sold_at,
        row_number() over (
            partition by product_id
            order by description is null asc, paid_lines desc, description asc
        ) as preference
    from descriptions
)

select
    product_id,
    description as name,
    first_sold_at as updated_at
from ranked
where preference = 1
