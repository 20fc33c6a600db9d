{{ weir.stage('monthly_sales') }}
