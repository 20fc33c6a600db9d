{{ weir.judge('web_orders') }}
