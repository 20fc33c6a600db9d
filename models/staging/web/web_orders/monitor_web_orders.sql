{{ weir.monitor('web_orders') }}
