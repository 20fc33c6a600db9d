{{ weir.profile('web_orders') }}
