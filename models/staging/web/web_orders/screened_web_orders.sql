{{ weir.screen('web_orders') }}
