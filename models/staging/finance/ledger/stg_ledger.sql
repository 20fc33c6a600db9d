{{ weir.stage('ledger') }}
