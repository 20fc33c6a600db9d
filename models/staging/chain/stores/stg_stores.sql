{{ weir.stage('stores') }}
