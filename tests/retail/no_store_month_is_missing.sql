{{ config(severity='warn', meta={'dimension': 'completeness', 'feed': 'monthly_sales', 'show_rows': true}) }}

select
    store_id,
    month
from {{ ref('fct_monthly_store_sales') }}
where is_missing
