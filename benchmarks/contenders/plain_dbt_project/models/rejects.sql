select * from {{ ref('checked') }}
where reasons is not null
