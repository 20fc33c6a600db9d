-- For each accepted file, received = accepted + quarantined + replaced.
{{ weir.unaccounted_deliveries(['daily_reports']) }}
