macros:
  - name: test_reconciles
    description: >
      A model's totals equal a ledger's. With no arguments, the model is one that weir.reconciliation made.
      An accepted variance that no longer applies only warns.
    arguments: &arguments
      - {name: model, type: relation, description: The rows to add up.}
      - {name: to, type: relation, description: The ledger or control feed.}
      - {name: total, type: string, description: The name of what is added up.}
      - {name: by, type: "list[string]", description: The names of the grain. With none there is one grand total.}
      - {name: ours, type: "dict[string, string]", description: SQL for the names that are not columns of the model.}
      - {name: theirs, type: "dict[string, string]", description: SQL for the names that are not columns of the ledger.}
      - {name: period, type: string, description: One of the grain's names. Values after the ledger's last are open.}
      - {name: sum_ledger, type: bool, description: The ledger may have several rows for a grain.}
      - {name: decimals, type: integer, description: Both totals are rounded to this many places. The default is 9.}
      - {name: tolerance, type: float, description: The largest variance that passes either way.}
      - {name: accepted, type: relation, description: "Accepted variances: the grain's names, variance and reason."}
      - {name: quarantine, type: relation, description: "A staging model, for its rows in quarantine, or a model of such rows."}
      - {name: quarantined, type: "dict[string, string]", description: SQL for the names in those rows where it is not as in ours.}
  - name: reconciliation
    description: >
      A query with one row per grain: its names, ledger_amount, warehouse_amount, variance, variance_in_quarantine,
      status, accepted_reason and problem. An unused accepted variance, or a ledger with rows in quarantine, adds a
      row with no grain and no warehouse_amount.
    arguments: *arguments
