{{ weir.judge('stores') }}
