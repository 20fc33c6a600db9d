{{ weir.monitor('transactions') }}
