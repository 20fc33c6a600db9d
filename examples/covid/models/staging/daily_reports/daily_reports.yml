sources:
  - name: raw
    tables:
      - name: daily_reports
        description: The JHU CSSE COVID-19 daily reports. Each file gives every place's counts so far.
        config:
          meta:
            files: '{date:%m-%d-%Y}.csv'
            # 1/22/2020 17:00 and 1/23/20 17:00. The ISO spellings of later files need no setting.
            date_order: mdy
            # There is no key: some files list a place twice, and the report's totals count both rows.

models:
  - name: stg_daily_reports
    description: One row per line of a daily report.
    # Province/State and Province_State are one name to weir, so only real renames need an alias.
    columns:
      - name: country_region
        data_type: varchar
        data_tests: [not_null]
      - name: province_state
        data_type: varchar
        description: Null where a country reports as a whole.
      - name: last_update
        data_type: timestamp
        description: When the place's counts last changed, in UTC.
        data_tests: [not_null]
      - name: confirmed
        data_type: integer
        description: Null where an early report left it empty.
        data_tests: &not_negative
          - weir.in_range:
              arguments: {min: 0}
      - name: deaths
        data_type: integer
        data_tests: *not_negative
      - name: recovered
        data_type: integer
        data_tests: *not_negative

      # From 1 March 2020; renamed on 22 March.
      - name: latitude
        data_type: double
        config:
          meta: {optional: true, aliases: [Lat]}
        data_tests:
          - weir.in_range:
              arguments: {min: -90, max: 90}
      - name: longitude
        data_type: double
        config:
          meta: {optional: true, aliases: [Long_]}
        data_tests:
          - weir.in_range:
              arguments: {min: -180, max: 180}

      # From 22 March 2020, when the United States began to be reported by county.
      - name: county
        data_type: varchar
        config:
          meta: {optional: true, aliases: [Admin2]}
      - name: fips
        data_type: varchar
        description: The county's code as delivered, so with or without a leading zero.
        config:
          meta: {optional: true}
      - name: combined_key
        data_type: varchar
        description: The place's full name.
        config:
          meta: {optional: true}
      - name: active
        data_type: integer
        config:
          meta: {optional: true}
