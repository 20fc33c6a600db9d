{{ weir.stage('web_orders') }}
