{{ weir.judge('customers') }}
