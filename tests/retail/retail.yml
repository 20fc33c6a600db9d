# Each test's config is in its SQL file: after a macro is edited, dbt's parse cache forgets what is said here.
data_tests:
  - name: ledger_reconciles
    description: >
      Each closed month must equal the ledger to the cent. Correct the deliveries or the ledger,
      or list the variance with a reason in seeds/accepted_variances.csv.

  - name: no_store_month_is_missing
    description: Each store reports every month. Ask the store for the report.

  - name: every_sale_line_reaches_the_mart
    description: Each day of fct_sales has the lines and the total of staging, so no join drops or repeats one.

  - name: dimension_histories_are_sound
    description: A member's versions follow one another without gap or overlap, and only the last is current.
