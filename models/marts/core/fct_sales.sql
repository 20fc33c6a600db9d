{{ weir.incremental_by_date('dt', rows='int_sale_lines') }}

select
    sales.sale_id,
    sales.source_system,
    sales.dt,
    sales.sold_at,
    {{ weir.or_placeholder('stores.store_key') }} as store_key,
    -- An unknown product or customer still earned money, so the sale goes to a placeholder member.
    {{ weir.or_placeholder('products.product_key') }} as product_key,
    {{ weir.or_placeholder('customers.customer_key') }} as customer_key,
    sales.channel,
    sales.quantity,
    sales.amount,
    sales.currency,
    sales._is_late as is_late
from {{ ref('int_sale_lines') }} as sales
{{ weir.lookup('dim_store', 'stores', on={'store_id': 'sales.store_id'}, at='sales.sold_at') }}
{{ weir.lookup(
    'dim_product', 'products', at='sales.sold_at',
    on={'source_system': 'sales.source_system', 'product_id': 'sales.product_id'}
) }}
{{ weir.lookup(
    'dim_customer', 'customers', at='sales.sold_at',
    on={'source_system': 'sales.source_system', 'customer_id': 'sales.customer_id'}
) }}
where {{ weir.is_pending('sales.dt') }}
