-- depends_on: {{ ref('stg_stores') }}
{{ weir.screen('monthly_sales') }}
