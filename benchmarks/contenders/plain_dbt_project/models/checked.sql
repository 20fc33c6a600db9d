{% set file = env_var('TRANSACTIONS') %}

with typed as (
    select * replace (
        try_cast(ts as timestamp) as ts,
        try_cast(quantity as integer) as quantity,
        try_cast(amount as decimal(12, 2)) as amount,
        try_cast(last_updated_at as timestamp) as last_updated_at
    )
    from read_csv('{{ file }}', all_varchar = true)
)

select *, nullif(concat_ws(
    ',',
    case when transaction_id is null then 'no id' end,
    case when product_id is null then 'no product' end,
    case when store_id is null or store_id not in (select store_id from {{ ref('stores') }}) then 'store' end,
    case when ts is null or abs(cast(ts as date) - date '{{ file[-14:-4] }}') > 3 then 'ts' end,
    case when quantity is null then 'quantity' end,
    case when amount is null or amount <= 0 or amount > 10000 then 'amount' end,
    case when currency is null or currency not in ('USD', 'EUR', 'GBP') then 'currency' end,
    case when last_updated_at is null then 'last_updated_at' end
), '') as reasons
from typed
