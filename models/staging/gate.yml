models:
  - name: screened_customers
    description: '{{ doc("screened") }}'
  - name: screened_ledger
    description: '{{ doc("screened") }}'
  - name: screened_monthly_sales
    description: '{{ doc("screened") }}'
  - name: screened_products
    description: '{{ doc("screened") }}'
  - name: screened_stores
    description: '{{ doc("screened") }}'
  - name: screened_transactions
    description: '{{ doc("screened") }}'
  - name: screened_web_orders
    description: '{{ doc("screened") }}'

  - name: deliveries_customers
    description: '{{ doc("deliveries") }}'
  - name: deliveries_ledger
    description: '{{ doc("deliveries") }}'
  - name: deliveries_monthly_sales
    description: '{{ doc("deliveries") }}'
  - name: deliveries_products
    description: '{{ doc("deliveries") }}'
  - name: deliveries_stores
    description: '{{ doc("deliveries") }}'
  - name: deliveries_transactions
    description: '{{ doc("deliveries") }}'
  - name: deliveries_web_orders
    description: '{{ doc("deliveries") }}'

  - name: profile_customers
    description: '{{ doc("profile") }}'
  - name: profile_monthly_sales
    description: '{{ doc("profile") }}'
  - name: profile_transactions
    description: '{{ doc("profile") }}'
  - name: profile_web_orders
    description: '{{ doc("profile") }}'

  - name: monitor_customers
    description: '{{ doc("monitor") }}'
  - name: monitor_monthly_sales
    description: '{{ doc("monitor") }}'
  - name: monitor_transactions
    description: '{{ doc("monitor") }}'
  - name: monitor_web_orders
    description: '{{ doc("monitor") }}'
