{{ weir.stage('daily_reports') }}
