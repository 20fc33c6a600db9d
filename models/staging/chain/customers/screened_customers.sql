{{ weir.screen('customers') }}
