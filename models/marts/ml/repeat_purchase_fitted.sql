{{ weir.incremental_by_fingerprint('split', rows='int_repeat_purchase_examples') }}

{{ weir.fit('int_repeat_purchase_examples', where=weir.is_pending('split')) }}
