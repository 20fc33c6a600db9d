name: covid
profile: weir

flags:
  send_anonymous_usage_stats: false
  skip_nodes_if_on_run_start_fails: true

# The first hook lands the inbox. The second writes the audit and, if all is well, publishes.
on-run-start: >-
  {{ weir.start_build() if weir is defined
  else exceptions.raise_compiler_error("weir's macros are not linked to this project. Run: weir link") }}
on-run-end: "{{ weir.finish_build(results) }}"

models:
  +schema: marts
  covid:
    staging:
      +schema: staging
