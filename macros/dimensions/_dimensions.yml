macros:
  - name: dimension
    description: The whole body of a dimension. A row for each version of each member, and the placeholders -1 and -2.
    arguments:
      - {name: source, type: any, description: "A feed's name, or the `ref` of a snapshot or a model."}
      - {name: columns, type: "optional[list[string]]", description: The columns to keep beside the key. All by default.}
      - {name: types, type: "dict[string, integer]", description: "By column, its SCD type: 0, 1, 2 (the default), 3 or 6."}
      - {name: key, type: any, description: "The column or columns that identify a member, if the source does not say."}
      - {name: changed_at, type: "optional[string]", description: "The column at which a version starts, likewise."}
      - {name: surrogate, type: "optional[string]", description: "The name of a version's key: customer_key in dim_customer."}
      - {name: unknown, type: any, description: "By column, the labels of the placeholder -1; or false to leave it out."}
      - {name: no_member, type: any, description: The same for -2.}
      - {name: ended_at, type: any, description: "The column at which a version no longer holds; or false if none says so."}
  - name: lookup
    description: A left join to the version that was valid at a time. It fails the model if it could repeat a row.
    arguments:
      - {name: dimension, type: string, description: The dimension's model.}
      - {name: role, type: string, description: Its name in the query.}
      - {name: "on", type: "dict[string, string]", description: "For each column of its key, the fact's column."}
      - {name: at, type: string, description: The fact's date or timestamp.}
  - name: or_placeholder
    description: SQL for the key that a lookup found; else -2 if the fact names no member, and -1 if it names one.
    arguments: [{name: key, type: string, description: "The role and the dimension's key, as in buyer.customer_key."}]
