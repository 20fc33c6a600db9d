{{ weir.judge('ledger') }}
