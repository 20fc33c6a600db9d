# What other projects install: the macros, without the retail warehouse.
name: weir
# Follows pyproject.toml. A change to this file also makes dbt parse every macro afresh.
version: 0.1.0
require-dbt-version: [">=1.11.0", "<1.12.0"]
macro-paths: [macros]
