# Each test's config is in its SQL file: after a macro is edited, dbt's parse cache forgets what is said here.
data_tests:
  - name: accepted_variances_apply
    description: These lines of seeds/accepted_variances.csv accept nothing. Correct or remove them.

  - name: no_store_month_is_missing
    description: Each is a month that a store has not reported. Ask the store for its report.

  - name: every_sale_line_reaches_the_mart
    description: Each day of fct_sales has the lines and the total of staging, so no join drops or repeats one.

  - name: dimension_histories_are_sound
    description: A member's versions follow one another without gap or overlap, and only the last is current.
