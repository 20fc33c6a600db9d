{{ weir.stage('transactions') }}
