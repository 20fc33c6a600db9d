{{ weir.judge('daily_reports') }}
