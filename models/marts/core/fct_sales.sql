{{ weir.incremental_by_date('dt', rows='int_sale_lines') }}

with sale_lines as (
    select * from {{ ref('int_sale_lines') }}
    where {{ weir.is_pending('dt') }}
),

stores as (
    select * from {{ ref('dim_store') }}
),

products as (
    select * from {{ ref('dim_product') }}
),

customers as (
    select * from {{ ref('dim_customer') }}
)

select
    sale_lines.sale_id,
    sale_lines.source_system,
    sale_lines.dt,
    sale_lines.sold_at,
    coalesce(stores.store_key, '-2') as store_key,
    -- An unknown product or customer still earned money, so the sale goes to a placeholder member.
    coalesce(products.product_key, '-1') as product_key,
    coalesce(customers.customer_key, case when sale_lines.customer_id is null then '-2' else '-1' end)
        as customer_key,
    sale_lines.channel,
    sale_lines.quantity,
    sale_lines.amount,
    sale_lines.currency,
    sale_lines._is_late as is_late
from sale_lines
left join stores
    on
        sale_lines.store_id = stores.store_id
        and {{ weir.valid_at('stores', 'sale_lines.sold_at') }}
left join products
    on
        sale_lines.source_system = products.source_system
        and sale_lines.product_id = products.product_id
        and {{ weir.valid_at('products', 'sale_lines.sold_at') }}
left join customers
    on
        sale_lines.source_system = customers.source_system
        and sale_lines.customer_id = customers.customer_id
        and {{ weir.valid_at('customers', 'sale_lines.sold_at') }}
