{{ weir.profile('customers') }}
