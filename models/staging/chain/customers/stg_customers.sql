{{ weir.stage('customers') }}
