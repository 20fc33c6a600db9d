macros:
  - name: profile
    description: >
      The whole body of the model profile_<feed>: a row for each period, column, unit and measure.
      Only periods whose rows changed are read.
    arguments:
      - &feed {name: feed, type: string, description: The feed's name.}
      - {name: every, type: string, description: "day, week or month. The default is the schedule's, or else day."}
      - {name: by, type: string, description: "SQL for a row's date. The default is its event time, or else its batch date."}
  - name: monitor
    description: The whole body of the model monitor_<feed>, which holds each statistical test's verdict on each period.
    arguments: [*feed]
  - name: divergence
    description: >
      A query of the `by` columns, reference_rows, current_rows, psi, kl and level between two histograms.
      PSI and KL are null if either is empty. A null bin is a bin like any other.
    arguments:
      - {name: reference, type: string, description: "A relation, CTE or subquery with bin and row_count."}
      - {name: current, type: string, description: The histogram to compare with it.}
      - {name: by, type: "list[string]", description: Further columns of both. Each combination gets a row.}
