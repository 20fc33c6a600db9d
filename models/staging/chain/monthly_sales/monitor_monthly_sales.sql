{{ weir.monitor('monthly_sales') }}
