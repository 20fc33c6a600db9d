{{ weir.profile('transactions') }}
