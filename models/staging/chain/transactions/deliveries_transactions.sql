{{ weir.judge('transactions') }}
