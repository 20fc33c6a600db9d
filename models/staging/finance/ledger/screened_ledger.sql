{{ weir.screen('ledger') }}
