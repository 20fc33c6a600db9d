{{ weir.dimension(
    ref('snap_stores'), types={'updated_at': 2}, unknown=false, no_member={'name': 'No store'}
) }}
