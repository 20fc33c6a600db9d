sources:
  - name: raw
    tables:
      - name: readings
        config:
          meta:
            files: readings_{date}.csv
            key: [meter_id, read_on]
            event_time: read_on

models:
  - name: stg_readings
    description: One row per meter and month, with the index that it showed.
    data_tests: [weir.volume_anomaly, weir.duplicate_rise, weir.late_rise, weir.spelling_change]
    columns:
      - name: meter_id
        data_type: varchar
        # Every meter reports every month, and a mean over some of them would be wrong.
        data_tests: [weir.missing_segment]
      - name: region
        data_type: varchar
        data_tests: [not_null, weir.missing_segment]
      - name: read_on
        data_type: date
      - name: index_m3
        data_type: decimal(15, 3)
        data_tests: [not_null, weir.scale_shift]
