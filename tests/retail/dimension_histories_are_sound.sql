{{ config(meta={'dimension': 'consistency', 'show_rows': true}) }}

{{ weir.unsound_versions(ref('dim_store'), ['store_id']) }}
union all
{{ weir.unsound_versions(ref('dim_product'), ['source_system', 'product_id']) }}
union all
{{ weir.unsound_versions(ref('dim_customer'), ['source_system', 'customer_id']) }}
