macros:
  - name: profile
    description: The whole body of the model profile_<feed>, which keeps a feed's statistics for each period.
    arguments:
      - {name: feed, type: string, description: The feed's name.}
      - {name: every, type: string, description: "day, week or month. The default is the schedule's, or else day."}
      - {name: by, type: string, description: "SQL for a row's date. The default is its event time, or else its batch date."}
  - name: monitor
    description: The whole body of the model monitor_<feed>, which holds each statistical test's verdict on each period.
    arguments:
      - {name: feed, type: string, description: The feed's name.}
  - name: divergence
    description: >
      A query of PSI, KL and their level between two histograms. PSI and KL are null if either histogram is empty.
    arguments:
      - {name: reference, type: string, description: "A relation, CTE or subquery with bin and row_count."}
      - {name: current, type: string, description: The histogram to compare with it.}
      - {name: by, type: "list[string]", description: Further columns of both. Each combination gets a row.}
