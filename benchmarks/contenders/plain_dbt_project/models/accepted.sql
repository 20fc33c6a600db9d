select * exclude (reasons) from {{ ref('checked') }}
where reasons is null
qualify row_number() over (partition by transaction_id order by last_updated_at desc) = 1
