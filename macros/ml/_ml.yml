macros:
  - name: known_rows
    description: >
      A query of each version of a feed's rows: the contract's columns, `_event_date`, and the dates `_known_from`
      and `_known_until` (null while it stands). A full extract or an undated pattern stops compilation.
    arguments:
      - &feed {name: feed, type: string, description: "The feed's name."}

  - name: known_changes
    description: The same versions as a ledger, with `_known_from` and `_sign`, for a model that `incremental_as_known` opens.
    arguments: [*feed]

  - name: point_in_time
    description: A FROM clause. A row with no events is kept once, with nulls for the events' columns.
    arguments:
      - &rows {name: rows, type: string, description: A CTE with `as_of` and the `by` columns.}
      - &events {name: events, type: string, description: A CTE with `_known_from` and `_known_until`.}
      - &by {name: by, type: any, description: The column or columns that both have.}
      - &event_time {name: event_time, type: string, description: "The events' date or timestamp column."}
      - {name: days, type: 'optional[integer]', description: How far back to look. The default has no limit.}

  - name: label_window
    description: FROM and WHERE clauses. A row whose window is still open is left out; one with no events is kept.
    arguments:
      - *rows
      - *events
      - *by
      - *event_time
      - {name: days, type: integer, description: "The window's length, from `as_of`."}
      - {name: watermark, type: string, description: SQL for the last complete date.}

  - name: split_by_time
    description: SQL for train, validation or test; null in the gap before a later split.
    arguments:
      - {name: as_of, type: string, description: "SQL for the row's time."}
      - {name: label_days, type: integer, description: "The label window's length, which is the gap's."}
      - {name: test_from, type: string, description: SQL for the time at which the test split starts.}
      - {name: validation_from, type: 'optional[string]', description: The same for a validation split before it.}

  - name: split_by_hash
    description: SQL for train, validation or test; null if a part of the entity is null.
    arguments:
      - {name: entity, type: any, description: One or more text or integer expressions.}
      - {name: test, type: float, description: The share of entities to test on.}
      - {name: validation, type: float, description: The share to validate on.}
      - {name: salt, type: string, description: Any text. Another salt draws another split.}

  - name: fit
    description: A query of the fitted values. It has no rows if there are no training rows.
    arguments:
      - &examples {name: examples, type: string, description: A model with a `split` column whose YAML declares features.}
      - &where {name: where, type: string, description: A condition on its rows.}

  - name: transform
    description: A query of the declared columns and the `x_` columns. It has no rows if nothing was fitted.
    arguments:
      - *examples
      - {name: fitted, type: string, description: The model that holds the result of `fit`.}
      - *where
