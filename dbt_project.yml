name: weir
profile: weir
require-dbt-version: [">=1.11.0", "<1.12.0"]

flags:
  send_anonymous_usage_stats: false
  skip_nodes_if_on_run_start_fails: true
  # A model that is built in parts does enforce its constraints, though dbt cannot know it.
  warn_error_options: {silence: [UnsupportedConstraintMaterialization]}

# The first hook lands the inbox. The second writes the audit and, if all is well, publishes.
on-run-start: "{{ weir.start_build() }}"
on-run-end: "{{ weir.finish_build(results) }}"

sources:
  weir:
    # The age of a source is how long its next file has been overdue, by the contract's schedule.
    +freshness:
      warn_after: {count: 1, period: minute}
      error_after: {count: 3, period: day}

models:
  weir:
    staging:
      +schema: staging
    intermediate:
      +schema: intermediate
      +materialized: table
    marts:
      +schema: marts
      +materialized: table
      +contract: {enforced: true}
      +meta: {publish: true}

snapshots:
  weir:
    +schema: snapshots

seeds:
  weir:
    +schema: seeds
