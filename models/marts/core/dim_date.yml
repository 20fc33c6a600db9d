models:
  - name: dim_date
    description: One row per day of each month with a sale or a store report, and of any gap of up to two years.
    columns:
      - name: dt
        data_type: date
        description: The day, in UTC.
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: week
        data_type: date
        description: The Monday of the day's week.
      - name: month
        data_type: date
        description: The first day of the month.
      - name: quarter
        data_type: integer
        description: 1 to 4.
      - name: year
        data_type: integer
        description: The calendar year.
      - name: day_of_week
        data_type: integer
        description: 1 for Monday to 7 for Sunday.
      - name: is_weekend
        data_type: boolean
        description: True on Saturday and Sunday.
      - name: is_pos_complete
        data_type: boolean
        description: True once the tills' watermark has passed the day, so that any further line would be late.
      - name: is_web_complete
        data_type: boolean
        description: The same for the web shop.
