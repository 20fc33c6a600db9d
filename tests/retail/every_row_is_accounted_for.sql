{{ config(meta={'dimension': 'completeness', 'show_rows': true}) }}

{{ weir.unaccounted_deliveries([
    'stores', 'products', 'customers', 'transactions', 'monthly_sales', 'ledger', 'web_orders'
]) }}
