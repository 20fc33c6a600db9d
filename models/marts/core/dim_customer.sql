{{ weir.dimension(
    ref('int_customer_versions'), key=['source_system', 'customer_id'], changed_at='updated_at',
    types={'updated_at': 2}, unknown={'segment': 'Unknown customer'}, no_member={'segment': 'No customer'}
) }}
