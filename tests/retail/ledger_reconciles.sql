{{ config(meta={'dimension': 'accuracy', 'feed': 'ledger', 'show_rows': true}) }}

select
    month,
    account,
    currency,
    ledger_amount,
    warehouse_amount,
    variance,
    variance_in_quarantine
from {{ ref('fct_ledger_reconciliation') }}
where status = 'unreconciled'
