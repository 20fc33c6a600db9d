{{ weir.stage('products') }}
