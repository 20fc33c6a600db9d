{{ weir.unaccounted_deliveries([
    'stores', 'products', 'customers', 'transactions', 'monthly_sales', 'ledger', 'web_orders'
]) }}
