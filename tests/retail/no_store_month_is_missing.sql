{{ config(severity='warn', meta={'dimension': 'completeness', 'feed': 'monthly_sales'}) }}

select
    store_id,
    month
from {{ ref('fct_monthly_store_sales') }}
where is_missing
