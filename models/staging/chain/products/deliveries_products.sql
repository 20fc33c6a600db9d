{{ weir.judge('products') }}
