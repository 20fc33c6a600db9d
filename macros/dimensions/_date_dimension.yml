macros:
  - name: date_dimension
    description: >
      A query with one row for each day of every month in which a fact falls, and of any gap of up to two years between
      such months: dt, week, month, quarter, year, day_of_week (1 for Monday) and is_weekend.
    arguments:
      - {name: dates, type: "dict[string, any]", description: "Each fact's name, with its date or timestamp column, or a list of them."}
