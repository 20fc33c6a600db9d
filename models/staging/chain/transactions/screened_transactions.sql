-- depends_on: {{ ref('stg_stores') }}
-- depends_on: {{ ref('stg_products') }}
-- depends_on: {{ ref('stg_customers') }}
{{ weir.screen('transactions') }}
