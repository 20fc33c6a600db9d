{{ weir.dimension(
    ref('int_product_versions'), key=['source_system', 'product_id'], changed_at='updated_at',
    types={'updated_at': 2}, unknown={'name': 'Unknown product'}, no_member=false
) }}
