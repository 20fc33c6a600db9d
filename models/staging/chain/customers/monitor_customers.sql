{{ weir.monitor('customers') }}
