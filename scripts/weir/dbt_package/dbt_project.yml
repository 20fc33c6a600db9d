# What other projects install: the macros, without the retail warehouse.
name: weir
require-dbt-version: [">=1.11.0", "<1.12.0"]
macro-paths: [macros]
