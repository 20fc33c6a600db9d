macros:
  - name: row_rule
    description: The whole body of a generic test about single rows. It selects the rows that break the rule; a null passes.
    arguments:
      - &model {name: model, type: relation, description: The model that lists the test.}
      - {name: holds, type: string, description: SQL that is true for a good row.}
      - {name: reason, type: string, description: "What the quarantine says of a bad one, such as 'must be even'."}
      - {name: rule, type: "optional[string]", description: The rule's name in the quarantine. The default is the test's.}
      - {name: dimension, type: string, description: The scorecard's dimension that it counts in.}
  - name: test_in_range
    description: A row rule. The value lies within every limit that is given, each a number, a date or a time.
    arguments:
      - *model
      - &column {name: column_name, type: column, description: The column that lists the test.}
      - &min {name: min, type: any, description: The least that passes.}
      - &max {name: max, type: any, description: The most that passes.}
      - {name: above, type: any, description: A lower limit that itself fails.}
      - {name: below, type: any, description: An upper limit that itself fails.}
  - name: test_no_code_outside
    description: A row rule. Beyond these limits, a number such as -999 or 9999 is taken for an undeclared code. Any other passes.
    arguments: [*model, *column, *min, *max]
  - name: test_has_length
    description: A row rule on the number of characters. Give at least one limit.
    arguments: [*model, *column, *min, *max]
  - name: test_fits_pattern
    description: A row rule. The whole value fits the pattern.
    arguments: [*model, *column, {name: pattern, type: string, description: A regular expression.}]
  - name: test_holds
    description: A row rule over any columns, listed on the model or on one of them.
    arguments: [*model, {name: expression, type: string, description: SQL that is true for a good row.}, *column]
  - name: test_near_batch_date
    description: A row rule. The date is near its file's. A file with no date in its name has none, so its rows pass.
    arguments: [*model, *column, {name: days, type: integer, description: How far it may be either way.}]

  - name: test_max_reject_ratio
    description: A delivery rule on the share of a file's rows in quarantine. It replaces the usual limit.
    arguments: [*model, &ratio {name: ratio, type: float, description: "The greatest share that passes, from 0 to 1."}]
  - name: test_max_null_ratio
    description: A delivery rule on the share of a file's rows with no value in the column.
    arguments: [*model, *column, *ratio]
  - name: test_max_loss
    description: The share of rows that a feed may lose against its last release, or a full extract against the one before.
    arguments: [*model, *ratio]
  - name: test_row_count
    description: A delivery rule on a file's number of records. Give at least one limit.
    arguments: [*model, *min, *max]

  - name: test_volume_anomaly
    description: Finds a period with too few or too many rows.
    arguments:
      - *model
      - &factor {name: factor, type: float, description: How many times above or below the usual a finding must be.}
      - &z {name: z, type: float, description: How many robust standard deviations it must also be off.}
  - name: test_missing_segment
    description: Finds a period with no rows for a usual value of the column.
    arguments: [*model, *column, {name: retired, type: "list[any]", description: Values that have ended.}, *z]
  - name: test_scale_shift
    description: Finds a period in which a number's geometric mean moved by a factor.
    arguments: &shift
      - *model
      - *column
      - *factor
      - *z
      - &min_rows {name: min_rows, type: integer, description: Fewer are not judged.}
      - &ignore {name: ignore, type: "list[column]", description: Columns that the test leaves out.}
  - name: test_level_shift
    description: Finds a smaller move than scale_shift does, a changed sign, and a move in the length of a text.
    arguments: *shift
  - name: test_segment_shift
    description: Finds a number that moved by a factor, changed its sign or became zero within one value of the column.
    arguments: [*model, *column, *factor, *z, *ignore]
  - name: test_stuck_value
    description: Finds a period with one value in a column that varies as a rule.
    arguments: [*model, *column, *z, *min_rows, *ignore]
  - name: test_repeated_period
    description: Finds a period with the rows of the one before, under new dates.
    arguments: [*model, *z, *min_rows]
  - name: test_value_anomaly
    description: Finds an entity that is far from its own usual level.
    arguments:
      - *model
      - *column
      - {name: entity, type: column, description: The column that names the entity.}
      - {name: measure, type: string, description: total or mean.}
      - *factor
      - *z
  - name: test_max_skew
    description: Finds a period in which a number's skewness, either way, is above the limit.
    arguments: [*model, *column, *max, *min_rows]
  - name: test_class_balance
    description: Finds a class that is too common or too rare in a period.
    arguments:
      - *model
      - *column
      - {name: max_share, type: float, description: The greatest share of the rows that a class may have.}
      - {name: min_share, type: float, description: The least.}
      - *min_rows
  - name: test_duplicate_rise
    description: Finds a period with more repeated keys or, with no key, identical rows.
    arguments: [*model, &rise {name: min_rise, type: float, description: How far the share must rise.}, *z, *min_rows]
  - name: test_late_rise
    description: Finds a period with more rows later than `late_after_days`.
    arguments: [*model, *rise, *z, *min_rows]
  - name: test_null_rise
    description: Finds a period with more nulls in a column.
    arguments: &share [*model, *column, *rise, *z, *min_rows, *ignore]
  - name: test_new_values
    description: Finds a period with more values that no earlier one had. On the model it covers text.
    arguments: *share
  - name: test_clock_shift
    description: Finds a period whose rows fall in other hours of the day, or end early.
    arguments: *share
  - name: test_spelling_change
    description: Finds values written in a new shape. On the model it covers every column that is not text.
    arguments: [*model, *column, *rise, *z, *min_rows]
  - name: test_drift
    description: Finds a changed distribution of numbers or categories.
    arguments:
      - *model
      - *column
      - &max_psi {name: max_psi, type: float, description: The greatest population stability index that passes.}
      - {name: max_kl, type: "optional[float]", description: "The same for KL divergence, in nats."}
      - {name: window, type: "optional[integer]", description: The number of periods that are pooled and tested.}
      - {name: reference, type: any, description: "A number of periods before the window, or {from: DATE, to: DATE}."}
      - {name: cuts, type: "optional[list[float]]", description: The edges of a number's bins.}
      - *min_rows
  - name: test_duplicate_people
    description: Finds two names that are likely one person's.
    arguments:
      - *model
      - *column
      - {name: id, type: "optional[column]", description: "What a finding calls a person, in place of file and record."}
      - {name: same, type: "list[column]", description: Columns that must agree.}

  - name: test_is_from_the_past
    description: For a column that records the latest event or delivery that a row's features drew on. Nulls pass.
    arguments: [*model, *column, &as_of {name: as_of, type: string, description: SQL for the row's time.}]
  - name: test_splits_do_not_overlap
    description: Finds splits that share time or, if `entity` is given, entities.
    arguments:
      - *model
      - {name: label_days, type: "optional[integer]", description: "The label window's length, where no model declares it."}
      - {name: entity, type: any, description: One or more columns. No entity may be in two splits.}
      - *as_of
  - name: test_no_feature_determines_label
    description: Finds a feature that all but determines the label, or a label that never varies.
    arguments:
      - *model
      - {name: label, type: string, description: SQL for the label.}
      - &features {name: features, type: "optional[list[column]]", description: The default is every `x_` column.}
      - {name: max_score, type: float, description: "The greatest score that passes: 0 is noise, and 1 a copy of the label."}
  - name: test_matches_training
    description: >
      On a scoring table: the features whose name or type differs from the training table's or, if none does,
      those whose PSI against its train split is above the limit. With fewer than `min_rows`, it fails and says so.
    arguments: [*model, {name: training, type: relation, description: "The training table, which is read from the pin if scoring names one."}, *features, *max_psi, {name: min_rows, type: integer, description: Fewer are too few to compare.}]
