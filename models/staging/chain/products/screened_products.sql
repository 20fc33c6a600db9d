{{ weir.screen('products') }}
