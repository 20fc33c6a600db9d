models:
  - name: screened_customers
    description: '{{ doc("weir", "screened") }}'
  - name: screened_ledger
    description: '{{ doc("weir", "screened") }}'
  - name: screened_monthly_sales
    description: '{{ doc("weir", "screened") }}'
  - name: screened_products
    description: '{{ doc("weir", "screened") }}'
  - name: screened_stores
    description: '{{ doc("weir", "screened") }}'
  - name: screened_transactions
    description: '{{ doc("weir", "screened") }}'
  - name: screened_web_orders
    description: '{{ doc("weir", "screened") }}'

  - name: deliveries_customers
    description: '{{ doc("weir", "deliveries") }}'
  - name: deliveries_ledger
    description: '{{ doc("weir", "deliveries") }}'
  - name: deliveries_monthly_sales
    description: '{{ doc("weir", "deliveries") }}'
  - name: deliveries_products
    description: '{{ doc("weir", "deliveries") }}'
  - name: deliveries_stores
    description: '{{ doc("weir", "deliveries") }}'
  - name: deliveries_transactions
    description: '{{ doc("weir", "deliveries") }}'
  - name: deliveries_web_orders
    description: '{{ doc("weir", "deliveries") }}'

  - name: profile_customers
    description: '{{ doc("weir", "profile") }}'
  - name: profile_monthly_sales
    description: '{{ doc("weir", "profile") }}'
  - name: profile_transactions
    description: '{{ doc("weir", "profile") }}'
  - name: profile_web_orders
    description: '{{ doc("weir", "profile") }}'

  - name: monitor_customers
    description: '{{ doc("weir", "monitor") }}'
  - name: monitor_monthly_sales
    description: '{{ doc("weir", "monitor") }}'
  - name: monitor_transactions
    description: '{{ doc("weir", "monitor") }}'
  - name: monitor_web_orders
    description: '{{ doc("weir", "monitor") }}'
