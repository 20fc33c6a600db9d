{{ weir.screen('stores') }}
