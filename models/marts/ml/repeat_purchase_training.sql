{{ weir.incremental_by_fingerprint('as_of', rows='int_repeat_purchase_examples') }}

{{ weir.transform(
    'int_repeat_purchase_examples', 'repeat_purchase_fitted', where="split <> 'score' and " ~ weir.is_pending('as_of')
) }}
