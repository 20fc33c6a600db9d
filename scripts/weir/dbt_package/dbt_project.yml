# weir's macros as a dbt package. `weir link` writes this file into a project's .weir/: commit it there unedited.
name: weir
# Follows weir's own version. A change to this file also makes dbt parse every macro afresh.
version: 0.2.0
require-dbt-version: [">=1.11.0", "<1.12.0"]
