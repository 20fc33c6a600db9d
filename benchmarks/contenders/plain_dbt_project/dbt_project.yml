name: plain
profile: plain

flags:
  send_anonymous_usage_stats: false

models:
  plain:
    +materialized: table
