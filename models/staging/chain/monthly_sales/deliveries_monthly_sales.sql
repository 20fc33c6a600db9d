{{ weir.judge('monthly_sales') }}
