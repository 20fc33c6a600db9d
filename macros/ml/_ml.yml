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
    description: >
      A FROM clause: each of `rows`, with the events before its `as_of`, in the versions that were known by then.
      A row with no events is kept once, with nulls for the events' columns.
    arguments:
      - &rows {name: rows, type: string, description: A CTE with `as_of` and the `by` columns.}
      - &events {name: events, type: string, description: A CTE with `_known_from` and `_known_until`.}
      - &by {name: by, type: any, description: The column or columns that both have.}
      - &event_time {name: event_time, type: string, description: "The events' date or timestamp column."}
      - {name: days, type: 'optional[integer]', description: How far back to look. The default has no limit.}
      - &events_where {name: where, type: 'optional[string]', description: A condition that an event must meet to count.}
      - &of_feed {name: feed, type: any, description: "The events' feed or feeds. The default is the one whose history is read here or upstream."}
  - name: label_window
    description: >
      FROM and WHERE clauses: each of `rows`, with the events of the `days` that start at its `as_of`, as last corrected.
      A row whose window is not complete is left out; one with no events is kept.
    arguments:
      - *rows
      - *events
      - *by
      - *event_time
      - &days {name: days, type: 'optional[integer]', description: "The window's length, where no model declares `label_days`."}
      - &watermark {name: watermark, type: 'optional[string]', description: SQL for a last complete date of your own.}
      - *events_where
      - *of_feed
  - name: cutoffs
    description: A query of `as_of`, each day by which one more period was over and had its file, and `is_latest`.
    arguments: [*feed]
  - name: label_days
    description: The `label_days` in the meta of this model, or of the nearest that it is made from.
    arguments: [{name: given, type: 'optional[integer]', description: The length to use if none is declared. It must agree with one that is.}]
  - name: window_is_complete
    description: SQL that is true if no file for the label window is missing, held or yet to come.
    arguments: [&as_of {name: as_of, type: string, description: "SQL for the row's time."}, *days, *watermark, *of_feed]
  - name: split_by_time
    description: SQL for train, validation or test; null for a row whose label window would reach into the next split.
    arguments:
      - *as_of
      - {name: label_days, type: 'optional[integer]', description: "The label window's length, where no model declares it."}
      - {name: test_from, type: string, description: SQL for the time at which the test split starts.}
      - {name: validation_from, type: 'optional[string]', description: The same for a validation split before it.}
  - name: split_by_hash
    description: SQL for train, validation or test, whichever other entities come and go; null if a part of the entity is null.
    arguments:
      - {name: entity, type: any, description: One or more text or integer expressions.}
      - {name: test, type: float, description: The share of entities to test on.}
      - {name: validation, type: float, description: The share to validate on.}
      - {name: salt, type: string, description: Any text. Another salt draws another split.}
  - name: stable_hash
    description: "SQL for a whole number below 2^48: the first 12 hex digits of the MD5 of `<length>:<text>` for each expression."
    arguments: [{name: expressions, type: "list[string]", description: SQL for each part. A null part gives null.}]
  - name: fit
    description: A query of the values fitted on the rows with `split = 'train'`, and no others. With none, it has no rows.
    arguments:
      - &examples {name: examples, type: string, description: A model with a `split` column whose YAML declares features.}
      - &where {name: where, type: string, description: A condition on its rows.}
  - name: transform
    description: A query of the declared columns and the `x_` columns. It has no rows if nothing was fitted.
    arguments:
      - *examples
      - {name: fitted, type: string, description: The model that holds the result of `fit`.}
      - *where
      - {name: pin, type: 'optional[string]', description: A pin whose copy of `fitted` is used.}
