{{ weir.screen('daily_reports') }}
